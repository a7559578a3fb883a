#include "helpers/elementwise.h"

#include "array/allocation.h"
#include "array/parallel.h"
#include "helpers/streaming.h"
#include "helpers/tiled_operands.h"

namespace tadpole::helpers {
namespace {

constexpr int64_t kMostUnplannedElements = 8192;

void run_planned(kernels::RunKernel kernel, const TiledOperands& operands) {
  const LoopPlan& plan = operands.plan();
  const bool stream = operands.is_direct(0) && should_stream(operands.traffic());
  const WorkSplit split = split_work(plan.tile_count(operands.tile()), operands.traffic());
  WorkerScratch scratch(split.workers, operands.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    TiledOperands::Buffers buffers{scratch.block(worker), {}};
    plan.for_each_tile(operands.tile(), begin, end, [&](const Tile& tile) {
      operands.for_each_run<1>(tile, buffers, [&](std::byte* out, const auto& in, int64_t count) {
        kernel({out, in, count, stream});
      });
    });
    finish_streaming(stream);
  });
}

/// For a small call on plain operands, planning would cost more than the work.
bool run_unplanned(kernels::RunKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() > kMostUnplannedElements || !out.is_contiguous()) return false;
  kernels::Run run{out.bytes(), {}, out.size(), false};
  kernels::RunInput* next = run.in.data();
  for (const auto& [array, type] : inputs) {
    if (array.size() != out.size() || array.dtype() != type || !array.is_contiguous()) return false;
    *next++ = {array.bytes(), -1};
  }
  kernel(run);
  return true;
}

}  // namespace

void map_elements(kernels::RunKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs) {
  if (out.size() == 0 || run_unplanned(kernel, out, inputs)) return;
  detail::InlineVector<const NDArray*, kMaxLoopOperands> arrays{&out};
  detail::InlineVector<DataType, kMaxLoopOperands> types{out.dtype()};
  for (const MapInput& input : inputs) {
    arrays.push_back(&input.array);
    types.push_back(input.as);
  }
  run_planned(kernel, TiledOperands(arrays, types, LoopOrder::kFastest));
}

}  // namespace tadpole::helpers
