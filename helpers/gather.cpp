#include "helpers/gather.h"

#include <numeric>

#include "array/allocation.h"
#include "array/parallel.h"
#include "cuda/backend.h"
#include "helpers/copy.h"
#include "helpers/kernels/gather_elements.h"
#include "helpers/picks.h"

namespace tadpole::helpers {
namespace {

/// Whether x is transposed, with many picks close together but each element of a slice in a line of its own.
bool has_scattered_slices(const NDArray& x, PickedAxes axes, int64_t picks) {
  const int64_t pick_stride = std::abs(x.strides()[axes.last() - 1]);
  if (picks < 64 || pick_stride * x.item_size() > 16 || x.shape()[axes.last() - 1] == 1) return false;
  for (int axis = axes.last(); axis < x.rank(); ++axis) {
    if (x.shape()[axis] > 1 && std::abs(x.strides()[axis]) * x.item_size() < kCacheLineBytes) return false;
  }
  return element_count(x.shape().axes(axes.last(), x.rank())) > 16;
}

/// Gathers with the axes of the slices outermost, and transposes the result.
void gather_transposed(const NDArray& x, PickedAxes axes, const Picks& picks, const NDArray& out) {
  const int slice_rank = x.rank() - axes.last();
  const auto slices_first = [slice_rank](const NDArray& array) {
    Shape order = array.shape();
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.end() - slice_rank, order.end());
    return array.permute(order);
  };
  const NDArray to = slices_first(out);
  const NDArray packed = NDArray::empty(out.dtype(), to.shape());
  gather_slices(slices_first(x), slice_rank + axes.first, x.rank(), picks, packed);
  copy(packed, to);
}

void gather_picked(const NDArray& x, const NDArray& indices, PickedAxes axes, const NDArray& out) {
  if (out.size() == 0) return;
  const Picks picks(indices, x, axes);
  const Shape shape = axes.moved_shape(x, indices);
  const auto gather_into = [&](const NDArray& to) {
    if (has_scattered_slices(x, axes, picks.count())) return gather_transposed(x, axes, picks, to);
    gather_slices(x, axes.first, axes.last(), picks, to);
  };
  if (shape == out.shape()) return gather_into(out);
  if (const std::optional<Shape> strides = reshaped_strides(out.shape(), out.strides(), shape)) {
    return gather_into(out.view(shape, *strides));
  }
  const NDArray packed = NDArray::empty(out.dtype(), shape);
  gather_into(packed);
  copy(packed.reshape(out.shape()), out);
}

void gather_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& out) {
  constexpr int64_t kTileElements = 16384;
  constexpr int64_t kSmallTileElements = 2048;

  const NDArray starts = element_starts(x, indices, axis);
  const LoopPlan plan({&out, &indices, &starts}, LoopOrder::kFastest);
  const bool converts =
      (indices.item_size() != 8 && indices.dtype() != DataType::kInt32) || is_across(plan, 1);
  const TileShape shape =
      plan.tile_shape(converts || plan.cols().length < 4 ? kSmallTileElements : kTileElements);
  const RectangleCopier widen(indices.dtype(), DataType::kInt64);
  const kernels::IndexRule rule(indices.dtype(), x.shape()[axis], x.strides()[axis] * x.item_size());
  const auto kernel = kernels::gather_elements_kernel(x.item_size(), converts ? 8 : indices.item_size());

  const int64_t traffic = saturating_product(out.size(), 2 * out.item_size() + 16);
  parallel_for(split_work(plan.tile_count(shape), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    alignas(64) std::byte converted[kSmallTileElements * 8];
    plan.for_each_tile(shape, begin, end, [&](const Tile& tile) {
      kernels::ElementGather job{plane_of(plan, tile, 0, out.bytes()),
                                 plane_of(plan, tile, 1, indices.bytes()),
                                 plane_of(plan, tile, 2, x.bytes()),
                                 tile.rows,
                                 tile.cols,
                                 rule};
      if (converts) {
        widen(packed_plane(converted, tile.cols, 8), job.indices, tile.rows, tile.cols);
        job.indices = packed_plane(converted, tile.cols, 8);
      }
      turn_if_narrow(job.rows, job.cols, {&job.to, &job.indices, &job.from});
      if (!kernel(job)) throw BadIndex();
    });
  });
}

}  // namespace

void gather(const NDArray& x, const NDArray& indices, int axis, const NDArray& out, OnFailure on_failure) {
  if (on_cuda(out)) return cuda_helpers()->gather(x, indices, axis, out, on_failure);
  with_checked_indices(indices, {x.shape()[axis]}, out.size(), on_failure, [&] {
    // With one vector to pick from, an offset would be used only once.
    if (x.rank() == 1 && indices.rank() == 1 && out.size() != 0)
      return gather_each_element(x, indices, 0, out);
    gather_picked(x, indices, {axis}, out);
  });
}

void gather_elements(const NDArray& x, const NDArray& indices, int axis, const NDArray& out,
                     OnFailure on_failure) {
  if (on_cuda(out)) return cuda_helpers()->gather_elements(x, indices, axis, out, on_failure);
  if (out.size() == 0) return;
  with_checked_indices(indices, {x.shape()[axis]}, out.size(), on_failure, [&] {
    const std::optional<RepeatedIndices> repeated = find_repeated_indices(indices, axis);
    if (!repeated || repeated->slice_size == 1) return gather_each_element(x, indices, axis, out);
    gather_picked(element_window(x, indices, axis), repeated->distinct, repeated->axes, out);
  });
}

void gather_nd(const NDArray& x, const NDArray& indices, int batch_dims, const NDArray& out,
               OnFailure on_failure) {
  if (on_cuda(out)) return cuda_helpers()->gather_nd(x, indices, batch_dims, out, on_failure);
  const PickedAxes axes{.first = 0, .batch = batch_dims, .depth = static_cast<int>(indices.shape().back())};
  with_checked_indices(indices, axes.bounds(x), out.size(), on_failure,
                       [&] { gather_picked(x, indices, axes, out); });
}

}  // namespace tadpole::helpers
