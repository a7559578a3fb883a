#include "array/overlap.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/loop/streaming.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kTileBytes = 64 << 10;

/// The plan's transposed tiles are wide, to suit several operands that are not transposed. Here the two sides
/// weigh the same.
TileShape choose_tile(const LoopPlan& plan, int64_t elements) {
  const TileShape wide = plan.tile_shape(elements);
  if (!plan.is_transposed() || wide.cols < 16 * wide.rows) return wide;
  const int64_t rows = std::min(plan.rows().length, 4 * wide.rows);
  return {rows, std::min(wide.cols, elements / rows)};
}

}  // namespace

void copy(const NDArray& from, const NDArray& to) {
  if (to.size() == 0 || (from.dtype() == to.dtype() && same_elements(from, to))) return;
  const LoopPlan plan({&to, &from}, LoopOrder::kFastest);
  const TileShape shape = choose_tile(plan, kTileBytes / std::max(from.item_size(), to.item_size()));
  const RectangleCopier copier(from.dtype(), to.dtype());
  const int64_t traffic = to.size() * to.item_size() + from.size() * from.item_size();
  const bool stream = should_stream(traffic);
  parallel_for(split_work(plan.tile_count(shape), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    plan.for_each_tile(shape, begin, end, [&](const Tile& tile) {
      copier(plane_of(plan, tile, 0, to.bytes()), plane_of(plan, tile, 1, from.bytes()), tile.rows, tile.cols,
             stream);
    });
    finish_streaming(stream);
  });
}

void fill(uint64_t bits, const NDArray& out) {
  copy(NDArray::wrap(&bits, out.dtype(), {}), out);
}

}  // namespace tadpole::cpu
