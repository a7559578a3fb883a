#pragma once

#include <cstddef>
#include <cstdint>

#include "array/tad.h"
#include "helpers/common/mask_operand.h"
#include "helpers/cpu/mask/bits.h"
#include "helpers/cpu/mask/packed_rows.h"

namespace tadpole::cpu {

/// Reads runs of a mask's last axis as bits, whatever its form, type and strides. Threads may share one.
class MaskReader {
 public:
  /// The mask has one axis or more, and its memory outlives the reader.
  explicit MaskReader(const MaskOperand& mask);

  /// Whether every row is the same memory, so that one reading serves them all.
  bool rows_are_shared() const { return rows_.count() == 1 || rows_.uniform_step() == 0; }

  /// Sets bit n of `words` to position begin + n of a row. It writes ceil((end - begin) / 64) words, and the
  /// spare bits of the last are 0. Rows are numbered in C order of the leading axes.
  void read(int64_t row, int64_t begin, int64_t end, uint64_t* words) const {
    read_at(base_ + rows_.offset(row), begin, end, words);
  }

  /// The same for the row whose first element is at `start`.
  void read_at(const std::byte* start, int64_t begin, int64_t end, uint64_t* words) const;

 private:
  void read_strided_elements(const std::byte* first, int64_t count, uint64_t* words) const;

  const std::byte* base_;
  OffsetGrid rows_;
  RowLayout layout_;
  bool packed_;
  int64_t bit_offset_;
  kernels::PackBits pack_;
};

}  // namespace tadpole::cpu
