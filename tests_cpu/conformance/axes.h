// NumPy's broadcasting rule and negative axes, for the oracles.
#pragma once

#include <algorithm>
#include <cstdint>

#include "conformance/tensor.h"

namespace conformance {

/// For shapes that are known to broadcast.
inline Dims broadcast_shape(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    if (shorter[axis] != 1) result[result.size() - shorter.size() + axis] = shorter[axis];
  }
  return result;
}

/// A scalar counts as having one axis.
inline int64_t positive_axis(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + std::max<int64_t>(rank, 1) : axis;
}

/// The lengths of axes [first, last).
inline Dims axes_of(const Dims& shape, int64_t first, int64_t last = INT64_MAX) {
  return {shape.begin() + first, shape.begin() + std::min<int64_t>(last, std::ssize(shape))};
}

inline Dims joined(Dims first, const Dims& second) {
  for (const int64_t length : second) first.push_back(length);
  return first;
}

/// `shape` with `lengths` in place of one axis.
inline Dims replace_axis(const Dims& shape, int64_t axis, const Dims& lengths) {
  return joined(joined(axes_of(shape, 0, axis), lengths), axes_of(shape, axis + 1));
}

/// A C-order tensor seen as the lines that run along one axis.
struct Lines {
  Lines(const Dims& shape, int64_t axis)
      : length(shape.at(axis)),
        step(element_count(axes_of(shape, axis + 1))),
        count(element_count(axes_of(shape, 0, axis)) * step) {}

  /// The position of a line's first element.
  int64_t start(int64_t line) const { return line / step * step * length + line % step; }

  int64_t length;
  int64_t step;
  int64_t count;
};

}  // namespace conformance
