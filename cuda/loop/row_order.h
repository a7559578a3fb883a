// How the rows of an array lie in memory, for kernels that may take them in any order.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "array/tad.h"

namespace tadpole::cuda {

/// The axes with those of a row last, and within both parts as they lie in memory.
inline Shape row_order(const NDArray& x, AxisSet row_axes) {
  Shape axes = x.shape();
  std::iota(axes.begin(), axes.end(), 0);
  const auto weight = [&](int64_t axis) {
    const int64_t stride = std::abs(x.strides()[static_cast<int>(axis)]);
    return std::tuple(row_axes >> axis & 1, stride == 0 ? INT64_MIN : -stride, axis);
  };
  std::sort(axes.begin(), axes.end(), [&](int64_t a, int64_t b) { return weight(a) < weight(b); });
  return axes;
}

inline Shape row_order(const NDArray& x, int axis) {
  return row_order(x, axis_range(axis, axis + 1));
}

/// Whether enough consecutive rows lie closer together than the elements of one. A row spans the axes from
/// `row_axis` on.
inline bool runs_across_rows(const NDArray& x, int row_axis) {
  constexpr int64_t kMinNeighbours = 8;
  if (x.size() == 0) return false;
  const OffsetGrid rows(x, axis_range(0, row_axis));
  const OffsetGrid row(x, axis_range(row_axis, x.rank()));
  return row.count() > 1 && rows.lengths().back() >= kMinNeighbours && rows.steps().back() != 0 &&
         std::abs(rows.steps().back()) < std::abs(row.steps().back());
}

}  // namespace tadpole::cuda
