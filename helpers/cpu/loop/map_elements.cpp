#include "helpers/cpu/loop/map_elements.h"

#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/loop/tiled_operands.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kMaxUnplannedElements = 8192;

// Shorter rows would not be streamed.
constexpr int64_t kShortestStreamedBytes = 512;

/// Calls visit(operands, tile, buffers, stream) for each tile.
template <typename Visit>
void run_planned(const NDArray& out, std::initializer_list<MapInput> inputs, int64_t shortest_row,
                 const Visit& visit) {
  detail::InlineVector<const NDArray*, kMaxLoopOperands> arrays{&out};
  detail::InlineVector<DataType, kMaxLoopOperands> types{out.dtype()};
  for (const MapInput& input : inputs) {
    arrays.push_back(&input.array);
    types.push_back(input.as);
  }
  const int64_t traffic = traffic_of(arrays);
  if (should_stream(traffic)) shortest_row = std::max(shortest_row, kShortestStreamedBytes / out.item_size());
  const TiledOperands operands(arrays, types, LoopOrder::kFastest, {.shortest_row = shortest_row});
  const LoopPlan& plan = operands.plan();
  const bool stream = operands.is_direct(0) && should_stream(traffic);
  const WorkSplit split = split_work(plan.tile_count(operands.tile()), traffic);
  WorkerScratch scratch(split.workers, operands.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    TiledOperands::Buffers buffers{scratch.block(worker), {}};
    plan.for_each_tile(operands.tile(), begin, end,
                       [&](const Tile& tile) { visit(operands, tile, buffers, stream); });
    finish_streaming(stream);
  });
}

/// For a small call on plain operands, planning would cost more than the work.
template <typename Kernel>
bool run_unplanned(const Kernel& kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() > kMaxUnplannedElements || !out.is_contiguous()) return false;
  kernels::Run run{out.bytes(), {}, out.size(), false};
  kernels::RunInput* next = run.in.data();
  for (const auto& [array, type] : inputs) {
    if (array.size() != out.size() || array.dtype() != type || !array.is_contiguous()) return false;
    *next++ = {array.bytes(), -1};
  }
  kernel(run);
  return true;
}

/// The copies of a repeated element that a RunKernel may read.
class RepeatedValues {
 public:
  using Inputs = std::array<kernels::RunInput, 3>;

  explicit RepeatedValues(std::span<const MapInput> inputs) : inputs_(inputs) {}

  Inputs expand(Inputs in) {
    for (size_t index = 0; index < inputs_.size(); ++index) {
      if (!in[index].is_repeated()) continue;
      const std::byte* element = std::exchange(in[index].data, copies_[index]);
      if (std::exchange(sources_[index], element) == element) continue;
      const int64_t width = size_of(inputs_[index].as);
      kernels::copy_rectangle_kernel(width)({copies_[index], 0, width},
                                            {const_cast<std::byte*>(element), 0, 0}, 1,
                                            kernels::kRepeatedElements, false);
    }
    return in;
  }

 private:
  alignas(kCacheLineBytes) std::byte copies_[3][kernels::kRepeatedElements * 8];
  std::array<const std::byte*, 3> sources_{};
  std::span<const MapInput> inputs_;
};

}  // namespace

void map_elements(kernels::RowsKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() == 0 || run_unplanned(kernel, out, inputs)) return;
  run_planned(out, inputs, kernel.shortest_row,
              [&](const TiledOperands& operands, const Tile& tile, auto& buffers, bool stream) {
                operands.with_planes<1>(tile, buffers, [&](const auto& planes, TileShape shape) {
                  kernels::Run run{planes[0].data, {}, shape.cols, stream};
                  kernels::Rows rows{shape.rows, planes[0].row_step};
                  for (size_t index = 0; index < inputs.size(); ++index) {
                    run.in[index] = TiledOperands::run_input(planes[index + 1], 0);
                    rows.in_steps[index] = planes[index + 1].row_step;
                  }
                  kernel(run, rows);
                });
              });
}

void map_elements(kernels::RunKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() == 0 || run_unplanned(kernel, out, inputs)) return;
  run_planned(out, inputs, TiledOperands::Limits().shortest_row,
              [&](const TiledOperands& operands, const Tile& tile, auto& buffers, bool stream) {
                RepeatedValues repeated(inputs);
                operands.for_each_run<1>(tile, buffers, [&](std::byte* to, const auto& in, int64_t count) {
                  kernel({to, repeated.expand(in), count, stream});
                });
              });
}

}  // namespace tadpole::cpu
