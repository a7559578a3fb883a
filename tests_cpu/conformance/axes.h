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

}  // namespace conformance
