#pragma once

#include "graph/plan/plan.h"
#include "graph/run/device_constants.h"
#include "graph/run/tiled_pass.h"
#include "runtime/allocation.h"
#include "runtime/block_cache.h"

namespace tadpole::graph {

using Profile = std::vector<NodeProfile>;

/// Runs a plan, one run at a time. After an exception it is of no further use.
///
/// On the CPU it keeps its buffers and the layouts of the last run, so a step whose inputs are laid out as
/// they were goes straight to the op's body. On a GPU it serves one run: intermediates come from the stream's
/// pool, and go back to it after their last use.
class Workspace {
 public:
  Workspace(const Plan& plan, Device device, DeviceConstants& constants);

  /// The inputs have been checked against the graph's.
  std::vector<NDArray> run(std::span<const NDArray> inputs, Profile* profile);

 private:
  struct Slot {
    NDArray array;  ///< On the CPU it owns nothing, so an idle workspace keeps no caller's memory alive.
    bool has_new_layout = false;
    bool is_length = false;  ///< In a run on a GPU, it was computed from shapes and lies on the host.
  };

  struct Buffer {
    HostBuffer memory;
    int64_t bytes = -1;
  };

  struct StepState {
    std::span<const NDArray*> inputs;  ///< A skipped input is null.
    bool is_settled = false;  ///< Unchanged layouts of its inputs mean unchanged layouts of its outputs.
    bool is_view = false;
    int64_t view_offset = 0;  ///< The view starts this many elements into input 0.
  };

  /// Steps that are fused, or else one step.
  struct Group {
    std::span<const Step> steps;
    std::span<StepState> states;
    bool is_planned = false;
    std::unique_ptr<TiledPass> pass{};  ///< Without one, the steps run op by op.
  };

  bool on_gpu() const { return device_.type != DeviceType::kCpu; }
  const NDArray& array_of(size_t value) const;
  void set(size_t value, const NDArray& array);
  std::byte* memory_for(const Step& step, size_t value, const NDArray& like);
  void release_after(const Step& step);
  void run_group(Group& group);
  NodeProfile run_timed(Group& group);
  void run_op_by_op(const Group& group);
  bool try_tiles(Group& group);
  void run_step(const Step& step, StepState& state);
  void run_checked(const Step& step, StepState& state, const ComputedMask* mask = nullptr);
  void run_settled(const Step& step, const StepState& state);
  void run_on_gpu(const Step& step, StepState& state);

  /// With `as_length`, it returns false and runs nothing if the results are too large to stay on the host.
  bool run_on(Device device, const Step& step, StepState& state, bool as_length);

  const Plan& plan_;
  Device device_;
  DeviceConstants& constants_;
  BlockCache scratch_;
  TiledPass::Caches tile_scratch_;
  std::vector<Slot> slots_;
  std::vector<Buffer> buffers_;
  std::vector<const NDArray*> operands_;  ///< The inputs of all the steps lie here in order.
  std::vector<StepState> states_;
  std::vector<Group> groups_;
  std::vector<NDArray> results_;
};

}  // namespace tadpole::graph
