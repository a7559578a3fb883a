// Reads bits where a caller keeps them: from any bit on, in words of any width, at any strides.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "array/tad.h"

namespace tadpole::cpu {

/// Copies `count` bits, from bit `first` of `bytes` on, to the start of `words`, and clears the spare bits of
/// the last word. It reads only the bytes that hold them.
void copy_bits(uint64_t* words, const std::byte* bytes, int64_t first, int64_t count);

/// How the elements along an array's last axis lie.
struct RowLayout {
  explicit RowLayout(const NDArray& array)
      : width(array.item_size()), step(array.shape().back() > 1 ? array.strides().back() * width : width) {}

  bool is_contiguous() const { return step == width; }

  /// Where byte `index` of a row lies, counting through its elements.
  int64_t offset_of_byte(int64_t index) const {
    return (index >> std::countr_zero(static_cast<uint64_t>(width))) * step + (index & (width - 1));
  }

  /// As copy_bits, for the row of words that starts at `row`.
  void read_bits(uint64_t* words, const std::byte* row, int64_t first, int64_t count) const {
    if (is_contiguous()) return copy_bits(words, row, first, count);
    read_strided_bits(words, row, first, count);
  }

  int64_t width;
  int64_t step;  ///< The bytes from one element to the next.

 private:
  void read_strided_bits(uint64_t* words, const std::byte* row, int64_t first, int64_t count) const;
};

/// A packed mask as one run of positions in C order, `length` from each row. Threads may share one.
class PackedRows {
 public:
  PackedRows(const NDArray& words, int64_t bit_offset, int64_t length);

  /// Writes positions [begin, end), which is not empty, as copy_bits does.
  void read(int64_t begin, int64_t end, uint64_t* words) const;

 private:
  const std::byte* base_;
  OffsetGrid rows_;
  RowLayout layout_;
  int64_t bit_offset_;
  int64_t length_;
};

}  // namespace tadpole::cpu
