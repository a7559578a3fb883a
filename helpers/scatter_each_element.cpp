#include "helpers/scatter_each_element.h"

#include "array/overlap.h"
#include "array/parallel.h"
#include "helpers/copy.h"
#include "helpers/index_check.h"
#include "helpers/kernels/index_offsets.h"
#include "helpers/slice_copier.h"

namespace tadpole::helpers {
namespace {

constexpr int64_t kTileElements = 1024;
constexpr int64_t kSlabBytes = 128 << 10;

/// The tile in C order: its own memory, or else a copy in `buffer`.
const std::byte* packed(Plane plane, const Tile& tile, bool has_type, const RectangleCopier& copier,
                        int64_t width, std::byte* buffer) {
  const bool has_layout =
      (tile.cols == 1 || plane.col_step == width) && (tile.rows == 1 || plane.row_step == tile.cols * width);
  if (has_type && has_layout) return plane.data;
  copier(packed_plane(buffer, tile.cols, width), plane, tile.rows, tile.cols);
  return buffer;
}

/// The axis to cut slabs along: the outermost in memory that gives every worker some, or else the longest.
int slab_axis(const NDArray& out, const Shape& shape, int indexed, int64_t workers) {
  const auto merit = [&](int axis) {
    return std::pair(std::min(shape[axis], 2 * workers), std::abs(out.strides()[axis]));
  };
  int best = indexed == 0 ? 1 : 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis != indexed && merit(axis) > merit(best)) best = axis;
  }
  return best;
}

}  // namespace

void for_each_element_job(const NDArray& target, const NDArray& indices, int axis, const NDArray& updates,
                          FunctionRef<void(const kernels::RowScatter&)> visit) {
  Shape strides = target.strides();
  strides[axis] = 0;
  const NDArray starts = target.view(indices.shape(), strides);
  // The planner may reorder the axes, but following this operand it walks each one forwards.
  const NDArray forwards = NDArray::placeholder(indices.dtype(), indices.shape());
  const LoopPlan plan({&forwards, &indices, &updates, &starts}, LoopOrder::kFastest);
  const TileShape shape = plan.tile_shape(kTileElements);
  const kernels::IndexRule rule(indices.dtype(), target.shape()[axis],
                                target.strides()[axis] * target.item_size());
  const RectangleCopier index_copier(indices.dtype(), DataType::kInt64);
  const RectangleCopier update_copier(updates.dtype(), updates.dtype());

  alignas(64) std::byte index_buffer[kTileElements * 8];
  alignas(64) std::byte update_buffer[kTileElements * 8];
  alignas(64) int64_t offsets[kTileElements];
  plan.for_each_tile(shape, 0, plan.tile_count(shape), [&](const Tile& tile) {
    const std::byte* tile_indices = packed(plane_of(plan, tile, 1, indices.bytes()), tile,
                                           indices.item_size() == 8, index_copier, 8, index_buffer);
    const Plane to = plane_of(plan, tile, 3, target.bytes());
    const kernels::IndexGrid grid{reinterpret_cast<const int64_t*>(tile_indices), tile.cols, tile.rows,
                                  to.col_step, to.row_step};
    if (!kernels::index_offsets(grid, rule, offsets)) throw BadIndex();
    visit({.to = to.data,
           .from = packed(plane_of(plan, tile, 2, updates.bytes()), tile, true, update_copier,
                          updates.item_size(), update_buffer),
           .to_offsets = {offsets, static_cast<size_t>(tile.rows * tile.cols)},
           .from_step = updates.item_size()});
  });
}

void scatter_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& updates,
                          kernels::ScatterRows kernel, const NDArray& out) {
  const bool in_place = same_elements(x, out);
  const int64_t update_traffic = saturating_product(indices.size(), 2 * out.item_size() + 16);
  const int64_t traffic =
      std::max(update_traffic, in_place ? 0 : saturating_product(out.size(), 2 * out.item_size()));
  const int64_t workers = split_work(traffic, traffic).workers;
  if (traffic <= kSlabBytes) {
    copy(x, out);
    return for_each_element_job(out, indices, axis, updates, kernel);
  }

  // A slab that is one stretch of memory is copied just before its updates, which then find it in the cache.
  const int cut = slab_axis(out, indices.shape(), axis, workers);
  const int64_t length = indices.shape()[cut];
  const int64_t step_bytes = std::abs(out.strides()[cut]) * out.item_size();
  const bool outermost = std::abs(out.strides()[cut]) > std::abs(out.strides()[axis]);
  const bool fused = !in_place && outermost && length == x.shape()[cut] && length >= workers;
  if (!fused) copy(x, out);
  int64_t thickness = ceil_div(length, outermost ? 4 * workers : workers);
  if (fused) thickness = std::min(thickness, ceil_div(kSlabBytes, out.size() / length * out.item_size()));
  // Threads that share cache lines are slower than one.
  thickness = round_up(thickness, ceil_div(64, std::max<int64_t>(step_bytes, 1)));

  const WorkSplit split = split_work(ceil_div(length, thickness), fused ? traffic : update_traffic);
  parallel_for(split, [&](int64_t begin, int64_t end, int /*worker*/) {
    const int64_t last = std::min(end * thickness, length);
    for (int64_t first = begin * thickness, count = 0; first < last; first += count) {
      count = fused ? std::min(thickness, last - first) : last - first;
      const NDArray slab = out.slice(cut, first, count);
      if (fused) {
        const NDArray source = x.slice(cut, first, count);
        const SliceCopier copier(slab, source, false);
        copier.copy_parts(slab.bytes(), source.bytes(), 0, copier.parts());
      }
      for_each_element_job(slab, indices.slice(cut, first, count), axis, updates.slice(cut, first, count),
                           kernel);
    }
  });
}

}  // namespace tadpole::helpers
