#pragma once

#include "array/function_ref.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::cpu {

/// Presents ranges of an array's elements, in C order, as contiguous memory: the array's own if it is
/// contiguous, or else copies of one block after another on the stack.
class RangeReader {
 public:
  /// Every block but the last of a range is a multiple of 64 elements.
  using Visitor = FunctionRef<void(const std::byte* elements, int64_t begin, int64_t end)>;

  /// The array must not be empty.
  explicit RangeReader(const NDArray& array) : RangeReader(array, array.dtype()) {}
  RangeReader(const NDArray& array, DataType as);

  /// What reading all of it costs, for split_work.
  int64_t traffic() const { return traffic_; }

  /// `base` is the bytes() of the array, or of another with its layout.
  void read(std::byte* base, int64_t begin, int64_t end, Visitor visit) const {
    if (direct_) return visit(base + begin * width_, begin, end);
    read_blocks(base, begin, end, visit);
  }

 private:
  void read_blocks(std::byte* base, int64_t begin, int64_t end, Visitor visit) const;

  LoopPlan plan_;
  RectangleCopier copier_;
  int64_t width_;
  bool direct_;
  int64_t traffic_;
};

}  // namespace tadpole::cpu
