// Arithmetic on shapes and strides.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tadpole/shape.h"

namespace tadpole {

constexpr int64_t ceil_div(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

constexpr int64_t round_up(int64_t count, int64_t multiple) {
  return ceil_div(count, multiple) * multiple;
}

/// For the shape of an existing array, or part of one, which cannot overflow.
inline int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t length : shape) count *= length;
  return count;
}

/// Throws on a negative length, or if the size in bytes overflows (empty axes counting as 1).
inline int64_t checked_element_count(const Shape& shape, int64_t item_size) {
  int64_t bytes = item_size;
  for (const int64_t length : shape) {
    if (length < 0) fail(ErrorCode::kInvalidArgument, "shape ", shape, " has a negative length");
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(length, 1), &bytes)) {
      fail(ErrorCode::kInvalidArgument, "the size in bytes of shape ", shape, " overflows 64 bits");
    }
  }
  return element_count(shape);
}

inline Shape contiguous_strides(const Shape& shape) {
  Shape strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

/// Maps [-rank, rank) to [0, rank), or throws an error that calls the axis `name`.
int normalize_axis(int64_t axis, int rank, std::string_view name = "axis");

/// Widens `shape` to its broadcast with `other`. False if they do not broadcast.
bool broadcast_with(Shape& shape, const Shape& other);

/// `shape` with axes [first, last) replaced.
Shape splice(const Shape& shape, int first, int last, const Shape& replacement);

/// `axes` as a permutation of [0, rank), or throws.
Shape normalize_permutation(const Shape& axes, int rank);

/// `values` in the order of a normalised permutation.
Shape permuted(const Shape& values, const Shape& axes);

/// `wanted` with its -1 filled in so that it has as many elements as `shape`, or throws.
Shape resolve_reshape(const Shape& shape, const Shape& wanted);

/// The strides that show the same elements in C order under `wanted`, if there are any.
std::optional<Shape> reshaped_strides(const Shape& shape, const Shape& strides, const Shape& wanted);

/// The coordinates of a position in C order.
Shape coordinates_of(int64_t position, const Shape& shape);

}  // namespace tadpole
