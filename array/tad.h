// The TAD engine. A "tensor along dimensions" is the sub-tensor that spans some axes of an array and fixes
// the others. All of them share one shape and strides, and differ only by an offset.
#pragma once

#include <cstdint>
#include <optional>

#include "tadpole/ndarray.h"

namespace tadpole {

/// A set of axes: bit n stands for axis n.
using AxisSet = uint64_t;

/// Axes [first, last).
constexpr AxisSet axis_range(int first, int last) {
  return (AxisSet{1} << last) - (AxisSet{1} << first);
}

/// The byte offsets of the positions of some axes of an array, in C order. They are computed from strides,
/// never stored.
class OffsetGrid {
 public:
  OffsetGrid(const NDArray& array, AxisSet axes);

  int64_t count() const { return count_; }

  /// The distance from each position to the next, if that is always the same.
  std::optional<int64_t> uniform_step() const {
    if (lengths_.rank() > 1) return std::nullopt;
    return steps_[0];
  }

  /// Axes that step evenly from one to the next are merged. There is at least one.
  const Shape& lengths() const { return lengths_; }
  const Shape& steps() const { return steps_; }

  /// Divides once for each unmerged axis after the first; loops should use a Cursor.
  int64_t offset(int64_t index) const {
    int64_t total = 0;
    for (int axis = lengths_.rank() - 1; axis > 0; --axis) {
      total += index % lengths_[axis] * steps_[axis];
      index /= lengths_[axis];
    }
    return total + index * steps_[0];
  }

  /// Walks the offsets in order, without dividing.
  class Cursor {
   public:
    Cursor(const OffsetGrid& grid, int64_t index);

    int64_t offset() const { return offset_; }

    void advance() {
      offset_ += step_;
      if (--left_in_row_ == 0) next_row();
    }

   private:
    void next_row();

    const OffsetGrid& grid_;
    int64_t offset_;
    int64_t step_;
    int64_t left_in_row_;
    Shape position_;
  };

 private:
  Shape lengths_;
  Shape steps_;
  int64_t count_ = 1;
};

/// The sub-tensors of an array along a set of its axes, numbered in C order of the other axes.
class TadPack : public OffsetGrid {
 public:
  TadPack(const NDArray& array, AxisSet along);

  /// Sub-tensor 0. Sub-tensor n has the same layout, offset(n) bytes further on.
  const NDArray& first() const { return first_; }

 private:
  NDArray first_;
};

}  // namespace tadpole
