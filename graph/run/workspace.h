#pragma once

#include "graph/run/running.h"
#include "runtime/allocation.h"
#include "runtime/block_cache.h"

namespace tadpole::graph {

/// Runs a plan on the CPU, one run at a time. It keeps its buffers, and the shapes of the last run: a step
/// whose inputs are laid out as they were goes straight to the op's body. After an exception it is of no
/// further use.
class Workspace {
 public:
  explicit Workspace(const Plan& plan);

  /// The inputs have been checked against the graph's.
  std::vector<NDArray> run(std::span<const NDArray> inputs, Profile* profile);

 private:
  struct Slot {
    NDArray array;  ///< It owns nothing, so an idle workspace keeps no caller's memory alive.
    bool has_new_layout = false;
  };

  struct Buffer {
    HostBuffer memory;
    int64_t bytes = -1;
  };

  struct StepState {
    bool is_settled = false;  ///< Whether the same layouts in give the same layouts out.
    bool is_view = false;
    int64_t view_offset = 0;  ///< In elements.
  };

  const NDArray& array_of(size_t value) const;
  void set(size_t value, const NDArray& array);
  std::byte* memory_for(const Step& step, size_t value, const NDArray& like);
  bool run_step(size_t index);
  void run_checked(const Step& step, StepState& state, const InputList& inputs);
  void run_settled(const Step& step, const StepState& state, const InputList& inputs);

  const Plan& plan_;
  BlockCache scratch_;
  std::vector<Slot> slots_;
  std::vector<Buffer> buffers_;
  std::vector<StepState> states_;
  std::vector<NDArray> results_;
};

}  // namespace tadpole::graph
