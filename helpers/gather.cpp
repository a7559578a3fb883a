#include "helpers/gather.h"

#include "array/parallel.h"
#include "helpers/copy.h"
#include "helpers/kernels/gather_elements.h"
#include "helpers/picks.h"

namespace tadpole::helpers {
namespace {

void gather_picked(const NDArray& x, const NDArray& indices, PickedAxes axes, const NDArray& out) {
  if (out.size() == 0) return;
  const Picks picks(indices, x, axes);
  const Shape shape = axes.moved_shape(x, indices);
  if (shape == out.shape()) return gather_slices(x, axes.first, axes.last(), picks, out);
  if (const std::optional<Shape> strides = reshaped_strides(out.shape(), out.strides(), shape)) {
    return gather_slices(x, axes.first, axes.last(), picks, out.view(shape, *strides));
  }
  const NDArray packed = NDArray::empty(out.dtype(), shape);
  gather_slices(x, axes.first, axes.last(), picks, packed);
  copy(packed.reshape(out.shape()), out);
}

void gather_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& out) {
  constexpr int64_t kTileElements = 16384;
  constexpr int64_t kConvertedElements = 2048;

  Shape strides = x.strides();
  strides[axis] = 0;
  const NDArray starts = x.view(indices.shape(), strides);
  const LoopPlan plan({&out, &indices, &starts}, LoopOrder::kFastest);
  const bool converts = indices.item_size() != 8 && indices.dtype() != DataType::kInt32;
  const TileShape shape = plan.tile_shape(converts ? kConvertedElements : kTileElements);
  const RectangleCopier widen(indices.dtype(), DataType::kInt64);
  const kernels::IndexRule rule(indices.dtype(), x.shape()[axis], x.strides()[axis] * x.item_size());
  const auto kernel = kernels::gather_elements_kernel(x.item_size(), converts ? 8 : indices.item_size());

  const int64_t traffic = saturating_product(out.size(), 2 * out.item_size() + 16);
  parallel_for(split_work(plan.tile_count(shape), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    alignas(64) std::byte converted[kConvertedElements * 8];
    plan.for_each_tile(shape, begin, end, [&](const Tile& tile) {
      Plane tile_indices = plane_of(plan, tile, 1, indices.bytes());
      if (converts) {
        widen(packed_plane(converted, tile.cols, 8), tile_indices, tile.rows, tile.cols);
        tile_indices = packed_plane(converted, tile.cols, 8);
      }
      if (!kernel({plane_of(plan, tile, 0, out.bytes()), tile_indices, plane_of(plan, tile, 2, x.bytes()),
                   tile.rows, tile.cols, rule})) {
        throw BadIndex();
      }
    });
  });
}

}  // namespace

void gather(const NDArray& x, const NDArray& indices, int axis, const NDArray& out, OnFailure on_failure) {
  with_checked_indices(indices, {x.shape()[axis]}, out.size(), on_failure,
                       [&] { gather_picked(x, indices, {axis}, out); });
}

void gather_elements(const NDArray& x, const NDArray& indices, int axis, const NDArray& out,
                     OnFailure on_failure) {
  if (out.size() == 0) return;
  with_checked_indices(indices, {x.shape()[axis]}, out.size(), on_failure, [&] {
    const std::optional<RepeatedIndices> repeated = find_repeated_indices(indices, axis);
    if (!repeated || repeated->slice_size == 1) return gather_each_element(x, indices, axis, out);
    gather_picked(element_window(x, indices, axis), repeated->distinct, repeated->axes, out);
  });
}

void gather_nd(const NDArray& x, const NDArray& indices, int batch_dims, const NDArray& out,
               OnFailure on_failure) {
  const PickedAxes axes{.first = 0, .batch = batch_dims, .depth = static_cast<int>(indices.shape().back())};
  with_checked_indices(indices, axes.bounds(x), out.size(), on_failure,
                       [&] { gather_picked(x, indices, axes, out); });
}

}  // namespace tadpole::helpers
