#include "array/shape_math.h"

#include <algorithm>

#include "tadpole/error.h"

namespace tadpole {

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (const int64_t value : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(value);
  }
  return text + "]";
}

int normalize_axis(int64_t axis, int rank, std::string_view name) {
  if (axis < -rank || axis >= rank) {
    if (rank == 0)
      fail(ErrorCode::kInvalidArgument, name, " ", axis, " is out of range: a scalar has no axes");
    fail(ErrorCode::kInvalidArgument, name, " ", axis, " is out of range for rank ", rank, "; expected ",
         -rank, " to ", rank - 1);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

bool broadcast_with(Shape& shape, const Shape& other) {
  if (other.rank() > shape.rank()) shape = splice(other, other.rank() - shape.rank(), other.rank(), shape);
  int64_t* aligned = shape.end() - other.rank();
  for (int axis = 0; axis < other.rank(); ++axis) {
    if (aligned[axis] == 1) {
      aligned[axis] = other[axis];
    } else if (other[axis] != 1 && other[axis] != aligned[axis]) {
      return false;
    }
  }
  return true;
}

Shape splice(const Shape& shape, int first, int last, const Shape& replacement) {
  const int rank = shape.rank() - (last - first) + replacement.rank();
  if (rank > kMaxRank) {
    fail(ErrorCode::kInvalidArgument, "the result would have rank ", rank, "; the most is ", kMaxRank);
  }
  Shape result = shape.axes(0, first);
  result.append(replacement);
  result.append(std::span(shape.begin() + last, shape.end()));
  return result;
}

Shape normalize_permutation(const Shape& axes, int rank) {
  if (axes.rank() != rank) {
    fail(ErrorCode::kInvalidArgument, "axes ", axes, " has ", axes.rank(), " entries; expected ", rank);
  }
  Shape result;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, rank);
    if (std::find(result.begin(), result.end(), axis) != result.end()) {
      fail(ErrorCode::kInvalidArgument, "axes ", axes, " names axis ", axis, " twice");
    }
    result.push_back(axis);
  }
  return result;
}

Shape permuted(const Shape& values, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(values[axis]);
  return result;
}

Shape resolve_reshape(const Shape& shape, const Shape& wanted) {
  const int64_t count = element_count(shape);
  if (std::count(wanted.begin(), wanted.end(), -1) > 1) {
    fail(ErrorCode::kInvalidArgument, "shape ", wanted, " has more than one -1");
  }
  Shape result = wanted;
  int64_t* unknown = std::find(result.begin(), result.end(), -1);
  if (unknown != result.end()) {
    *unknown = 1;
    const int64_t known = checked_element_count(result, 1);
    if (known == 0) fail(ErrorCode::kInvalidArgument, "the -1 in shape ", wanted, " could be any length");
    *unknown = count / known;
  }
  if (checked_element_count(result, 1) != count) {
    fail(ErrorCode::kInvalidArgument, "shape ", wanted, " cannot hold the ", count, " elements of ", shape);
  }
  return result;
}

std::optional<Shape> reshaped_strides(const Shape& shape, const Shape& strides, const Shape& wanted) {
  Shape result = contiguous_strides(wanted);
  if (element_count(shape) <= 1) return result;

  // From the last axis back, each new axis is cut from a stretch of old axes that step evenly.
  int old_axis = shape.rank();
  int64_t stretch = 1;
  int64_t step = 0;
  for (int axis = wanted.rank() - 1; axis >= 0; --axis) {
    if (wanted[axis] == 1) continue;
    while (stretch % wanted[axis] != 0) {
      --old_axis;
      if (shape[old_axis] == 1) continue;
      if (stretch == 1) step = strides[old_axis];
      if (strides[old_axis] != step * stretch) return std::nullopt;
      stretch *= shape[old_axis];
    }
    result[axis] = step;
    step *= wanted[axis];
    stretch /= wanted[axis];
  }
  return result;
}

Shape coordinates_of(int64_t position, const Shape& shape) {
  Shape coordinates = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    coordinates[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return coordinates;
}

}  // namespace tadpole
