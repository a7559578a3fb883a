#include "helpers/scatter.h"

#include <cstring>

#include "helpers/copy.h"
#include "helpers/scatter_each_element.h"
#include "helpers/scatter_halves.h"
#include "helpers/scatter_slices.h"

namespace tadpole::helpers {
namespace {

/// The updates go to the corner of `out` that has the shape `window`.
void scatter_picked(const NDArray& x, const Shape& window, const NDArray& indices, PickedAxes axes,
                    const NDArray& updates, Reduction reduction, const NDArray& out) {
  if (updates.size() == 0) return copy(x, out);
  const NDArray target = out.view(window, out.strides());
  const NDArray rows = updates.reshape(axes.moved_shape(target, indices));
  const int64_t count = rows.shape()[axes.first];
  const kernels::ScatterRows kernel = kernels::scatter_rows_kernel(x.dtype(), reduction);
  if (!accumulates_in_float32(x.dtype(), reduction)) {
    copy(x, out);
    scatter_slices(target, indices, axes, rows, kernel);
  } else if (widening_pays(x, count)) {
    update_widened(x, out, [&](const NDArray& wide) {
      scatter_slices(wide.view(window, wide.strides()), indices, axes, rows, kernel);
    });
  } else {
    const GroupedPicks groups(count, Picks(indices, target, axes));
    copy(x, out);
    groups.apply(SliceLoop(target, axes.first, axes.last(), rows), x.dtype(), reduction);
  }
}

/// For halves that get few updates for their number: lists the destinations, and groups them.
void scatter_few_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                          Reduction reduction, const NDArray& out) {
  const HostBuffer offset_buffer(indices.size(), 8);
  const NDArray listed = NDArray::empty(updates.dtype(), {indices.size()});
  auto* offsets = offset_buffer.data<int64_t>();
  int64_t count = 0;
  for_each_element_job(out, indices, axis, updates, [&](const kernels::RowScatter& job) {
    std::memcpy(listed.bytes() + count * job.from_step, job.from,
                job.to_offsets.size() * static_cast<size_t>(job.from_step));
    for (const int64_t offset : job.to_offsets) offsets[count++] = job.to - out.bytes() + offset;
  });
  const GroupedPicks groups(count, [&](int64_t begin, int64_t end, OffsetSink sink) {
    sink(begin, {offsets + begin, offsets + end});
  });
  copy(x, out);
  groups.apply(SliceLoop(out, 0, out.rank(), listed), x.dtype(), reduction);
}

void scatter_by_element(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                        Reduction reduction, const NDArray& out) {
  // Slices of one element gain nothing, unless there is just one row of indices.
  const std::optional<RepeatedIndices> repeated = find_repeated_indices(indices, axis);
  if (repeated && (repeated->slice_size > 1 || indices.size() == indices.shape()[axis])) {
    return scatter_picked(x, element_window(x, indices, axis).shape(), repeated->distinct, repeated->axes,
                          updates, reduction, out);
  }
  const kernels::ScatterRows kernel = kernels::scatter_rows_kernel(x.dtype(), reduction);
  if (!accumulates_in_float32(x.dtype(), reduction)) {
    scatter_each_element(x, indices, axis, updates, kernel, out);
  } else if (widening_pays(x, indices.size())) {
    update_widened(x, out, [&](const NDArray& wide) {
      scatter_each_element(wide, indices, axis, updates, kernel, wide);
    });
  } else {
    scatter_few_elements(x, indices, updates, axis, reduction, out);
  }
}

}  // namespace

void scatter(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis, Reduction reduction,
             const NDArray& out, OnFailure on_failure) {
  with_checked_indices(indices, {x.shape()[axis]}, updates.size(), on_failure,
                       [&] { scatter_picked(x, x.shape(), indices, {axis}, updates, reduction, out); });
}

void scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                      Reduction reduction, const NDArray& out, OnFailure on_failure) {
  if (indices.size() == 0) return copy(x, out);
  with_checked_indices(indices, {x.shape()[axis]}, indices.size(), on_failure, [&] {
    scatter_by_element(x, indices, updates.view(indices.shape(), updates.strides()), axis, reduction, out);
  });
}

void scatter_nd(const NDArray& x, const NDArray& indices, const NDArray& updates, Reduction reduction,
                const NDArray& out, OnFailure on_failure) {
  const PickedAxes axes{.first = 0, .depth = static_cast<int>(indices.shape().back())};
  with_checked_indices(indices, axes.bounds(x), updates.size(), on_failure,
                       [&] { scatter_picked(x, x.shape(), indices, axes, updates, reduction, out); });
}

}  // namespace tadpole::helpers
