#include "array/axis_order.h"

#include <algorithm>
#include <cstdlib>

namespace tadpole {
namespace {

enum class Nesting : uint8_t { kUnknown, kOutside, kInside };

/// Axes count from the end, as they do in a broadcast.
int64_t step_length(const NDArray& array, int64_t axis) {
  axis += array.rank();
  return axis >= 0 && array.shape()[axis] > 1 ? std::abs(array.strides()[axis]) : 0;
}

/// Where an axis lies in relation to a later one.
Nesting nesting_of(std::span<const NDArray* const> arrays, int64_t axis, int64_t later) {
  Nesting nesting = Nesting::kUnknown;
  for (const NDArray* array : arrays) {
    const int64_t step = step_length(*array, axis);
    const int64_t later_step = step_length(*array, later);
    if (step == 0 || later_step == 0) continue;
    if (step >= later_step) return Nesting::kOutside;
    nesting = Nesting::kInside;
  }
  return nesting;
}

}  // namespace

Shape axis_order_of(std::span<const NDArray* const> arrays) {
  Shape order;
  for (const NDArray* array : arrays) {
    while (order.rank() < array->rank()) order.push_back(order.rank());
  }
  const int rank = order.rank();
  // From the last axis back, each sinks past those that it lies inside.
  for (int axis = rank - 2; axis >= 0; --axis) {
    int place = axis;
    for (int next = axis + 1; next < rank; ++next) {
      const Nesting nesting = nesting_of(arrays, axis - rank, order[next] - rank);
      if (nesting == Nesting::kOutside) break;
      if (nesting == Nesting::kUnknown) continue;
      for (; place < next; ++place) std::swap(order[place], order[place + 1]);
    }
  }
  return order;
}

NDArray with_axis_order(const NDArray& dense, const Shape& order) {
  Shape strides = dense.strides();
  int64_t stride = 1;
  for (int place = order.rank() - 1; place >= 0; --place) {
    strides[order[place]] = stride;
    stride *= dense.shape()[order[place]];
  }
  return dense.view(dense.shape(), strides);
}

}  // namespace tadpole
