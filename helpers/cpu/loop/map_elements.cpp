#include "helpers/cpu/loop/map_elements.h"

#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/loop/tiled_operands.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kMaxUnplannedElements = 8192;

// Shorter rows would not be streamed.
constexpr int64_t kMinStreamedBytes = 512;

/// For a small call on plain operands, planning would cost more than the work.
bool run_unplanned(kernels::RowsKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() > kMaxUnplannedElements || !out.is_contiguous()) return false;
  kernels::Run run{out.bytes(), {}, out.size(), false};
  kernels::RunInput* next = run.in.data();
  for (const auto& [array, type] : inputs) {
    const bool is_whole = array.size() == out.size();
    if ((!is_whole && array.size() != 1) || array.dtype() != type || !array.is_contiguous()) return false;
    *next++ = {array.bytes(), is_whole ? -1 : 0};
  }
  // So small a call streams only as a tile of a large loop.
  run.stream = out.size() * out.item_size() >= kMinStreamedBytes && should_stream(0);
  kernel(run);
  if (run.stream) finish_streaming(true);
  return true;
}

}  // namespace

void map_elements(kernels::RowsKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs,
                  int64_t effort) {
  if (out.size() == 0 || run_unplanned(kernel, out, inputs)) return;
  detail::InlineVector<const NDArray*, kMaxLoopOperands> arrays{&out};
  detail::InlineVector<DataType, kMaxLoopOperands> types{out.dtype()};
  for (const MapInput& input : inputs) {
    arrays.push_back(&input.array);
    types.push_back(input.as);
  }
  const int64_t traffic = traffic_of(arrays);
  const int64_t shortest_row =
      std::max(kernel.shortest_row, should_stream(traffic) ? kMinStreamedBytes / out.item_size() : 0);
  const TiledOperands operands(arrays, types, LoopOrder::kFastest, {.shortest_row = shortest_row});
  const LoopPlan& plan = operands.plan();
  const bool stream = operands.is_direct(0) && should_stream(traffic);
  const WorkSplit split =
      split_work(plan.tile_count(operands.tile()), traffic + std::min(out.size(), INT64_MAX / 256) * effort);
  WorkerScratch scratch(split.workers, operands.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    TiledOperands::Buffers buffers{scratch.block(worker), {}};
    plan.for_each_tile(operands.tile(), begin, end, [&](const Tile& tile) {
      operands.with_planes(tile, buffers, [&](const auto& planes, TileShape shape) {
        kernels::Run run{planes[0].data, {}, shape.cols, stream};
        kernels::Rows rows{shape.rows, planes[0].row_step};
        for (size_t index = 0; index < inputs.size(); ++index) {
          run.in[index] = TiledOperands::run_input(planes[index + 1], 0);
          rows.in_steps[index] = planes[index + 1].row_step;
        }
        kernel(run, rows);
      });
    });
    finish_streaming(stream);
  });
}

}  // namespace tadpole::cpu
