#include <cstdlib>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/index/index_check.h"
#include "helpers/cpu/index/scatter/dense_mean.h"
#include "helpers/cpu/index/scatter/grouped_updates.h"
#include "helpers/cpu/index/scatter/scatter_each_element.h"
#include "helpers/cpu/index/scatter/scatter_halves.h"
#include "helpers/cpu/index/scatter/scatter_slices.h"

namespace tadpole::cpu {
namespace {

// Widening this many halves and rounding them again takes as long as grouping one update, or as moving one
// element of a group.
constexpr int64_t kWidenedPerIndex = 32;
constexpr int64_t kWidenedPerElement = 8;

/// `updates` with the axes of the indices as one. Transposed rows are copied, which costs less than reading
/// them.
NDArray rows_of(const NDArray& updates, const NDArray& target, const NDArray& indices, IndexedAxes axes) {
  NDArray rows = updates.reshape(axes.moved_shape(target, indices));
  const bool has_long_rows =
      axes.last() < target.rank() && target.shape().back() >= 8 && target.strides().back() == 1;
  const int64_t slice_stride = std::abs(rows.strides()[axes.first]);
  if (has_long_rows && slice_stride == 0 && rows.strides().back() == 0 && rows.shape()[axes.first] >= 4) {
    // One row of the repeated element lets the vector loops serve.
    return rows.slice(axes.first, 0, 1).copy().broadcast_to(rows.shape());
  }
  return has_long_rows && slice_stride != 0 && slice_stride < std::abs(rows.strides().back()) ? rows.copy()
                                                                                              : rows;
}

/// The updates go to the corner of `out` that has the shape `window`.
void scatter_indexed(const NDArray& x, const Shape& window, const NDArray& indices, IndexedAxes axes,
                     const NDArray& updates, Reduction reduction, const NDArray& out) {
  if (updates.size() == 0) return copy(x, out);
  const NDArray target = out.view(window, out.strides());
  const NDArray rows = rows_of(updates, target, indices, axes);
  const int64_t count = rows.shape()[axes.first];
  const auto apply_grouped = [&] {
    const GroupedUpdates groups(count, IndexOffsets(indices, target, axes));
    copy(x, out);
    groups.apply(SliceLoop(target, axes.first, axes.last(), rows), x.dtype(), reduction);
  };
  if (reduction == Reduction::kMean) {
    const auto add = [&](const NDArray& sums, const NDArray& terms) {
      scatter_slices(sums.view(window, sums.strides()), indices, axes, terms,
                     kernels::scatter_rows_kernel(sums.dtype(), Reduction::kAdd));
    };
    if (!try_dense_mean(x, rows, count, add, out)) apply_grouped();
    return;
  }
  const kernels::ScatterRows kernel = kernels::scatter_rows_kernel(x.dtype(), reduction);
  if (!accumulates_in_float32(x.dtype(), reduction)) {
    copy(x, out);
    return scatter_slices(target, indices, axes, rows, kernel);
  }
  const bool in_blocks = axes.first > 0 && window == x.shape() && can_widen_in_blocks(x, out);
  if (x.size() / kWidenedPerIndex <= count || (in_blocks && x.size() / kWidenedPerElement <= rows.size())) {
    return update_widened(x, out, in_blocks, [&](const NDArray& wide, auto part) {
      scatter_slices(in_blocks ? wide : wide.view(window, wide.strides()), indices, axes, part(rows), kernel);
    });
  }
  apply_grouped();
}

/// For a mean, and for halves that get few updates for their number.
[[gnu::noinline]] void scatter_grouped_elements(const NDArray& x, const NDArray& indices,
                                                const NDArray& updates, int axis, Reduction reduction,
                                                bool skip_outside, const NDArray& out) {
  const NDArray listed = updates.reshape({updates.size()});
  const IndexOffsets index_offsets(indices, out, {.first = axis, .allows_outside = skip_outside});
  const OffsetGrid starts(element_starts(out, indices, axis), axis_range(0, out.rank()));
  const GroupedUpdates groups(index_offsets.count(), [&](int64_t begin, int64_t end, OffsetSink sink) {
    OffsetGrid::Cursor start(starts, begin);
    index_offsets(begin, end, [&](int64_t first, std::span<const int64_t> along_axis) {
      int64_t offsets[IndexOffsets::kBatch];
      for (size_t n = 0; n < along_axis.size(); ++n, start.advance())
        offsets[n] = along_axis[n] + (along_axis[n] == kernels::kOutside ? 0 : start.offset());
      sink(first, {offsets, along_axis.size()});
    });
  });
  copy(x, out);
  groups.apply(SliceLoop(out, 0, out.rank(), listed), x.dtype(), reduction);
}

void scatter_by_element(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                        Reduction reduction, bool skip_outside, const NDArray& out) {
  // Slices of one element gain nothing, unless there is just one row of indices.
  const std::optional<RepeatedIndices> repeated = find_repeated_indices(indices, axis, skip_outside);
  if (repeated && (repeated->slice_size > 1 || indices.size() == indices.shape()[axis])) {
    return scatter_indexed(x, element_window(x, indices, axis).shape(), repeated->distinct, repeated->axes,
                           updates, reduction, out);
  }
  if (reduction == Reduction::kMean) {
    const auto add = [&](const NDArray& sums, const NDArray& terms) {
      scatter_each_element(sums, indices, axis, terms, Reduction::kAdd, skip_outside, sums);
    };
    if (try_dense_mean(x, updates, indices.size(), add, out)) return;
    return scatter_grouped_elements(x, indices, updates, axis, reduction, skip_outside, out);
  }
  if (!accumulates_in_float32(x.dtype(), reduction))
    return scatter_each_element(x, indices, axis, updates, reduction, skip_outside, out);
  const bool in_blocks = axis > 0 && indices.shape()[0] == x.shape()[0] && can_widen_in_blocks(x, out);
  if (x.size() / (in_blocks ? 4 * kWidenedPerIndex : kWidenedPerIndex) > indices.size()) {
    return scatter_grouped_elements(x, indices, updates, axis, reduction, skip_outside, out);
  }
  update_widened(x, out, in_blocks, [&](const NDArray& wide, auto part) {
    scatter_each_element(wide, part(indices), axis, part(updates), reduction, skip_outside, wide);
  });
}

/// With `skip_outside`, no index is bad, and `work` runs only if there is something to update.
void skip_or_check(const NDArray& x, const NDArray& indices, const Shape& bounds, int64_t moved,
                   bool skip_outside, OnFailure on_failure, FunctionRef<void()> work) {
  if (!skip_outside) return with_checked_indices(indices, bounds, moved, on_failure, work);
  if (x.size() != 0) work();
}

}  // namespace

void scatter(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis, Reduction reduction,
             bool skip_outside, const NDArray& out, OnFailure on_failure) {
  const IndexedAxes axes{.first = axis, .allows_outside = skip_outside};
  skip_or_check(x, indices, {x.shape()[axis]}, updates.size(), skip_outside, on_failure,
                [&] { scatter_indexed(x, x.shape(), indices, axes, updates, reduction, out); });
}

void scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                      Reduction reduction, bool skip_outside, const NDArray& out, OnFailure on_failure) {
  if (indices.size() == 0) return copy(x, out);
  skip_or_check(x, indices, {x.shape()[axis]}, indices.size(), skip_outside, on_failure, [&] {
    scatter_by_element(x, indices, updates.view(indices.shape(), updates.strides()), axis, reduction,
                       skip_outside, out);
  });
}

void scatter_nd(const NDArray& x, const NDArray& indices, const NDArray& updates, Reduction reduction,
                bool skip_outside, const NDArray& out, OnFailure on_failure) {
  const IndexedAxes axes{
      .first = 0, .depth = static_cast<int>(indices.shape().back()), .allows_outside = skip_outside};
  skip_or_check(x, indices, axes.bounds(x), updates.size(), skip_outside, on_failure,
                [&] { scatter_indexed(x, x.shape(), indices, axes, updates, reduction, out); });
}

}  // namespace tadpole::cpu
