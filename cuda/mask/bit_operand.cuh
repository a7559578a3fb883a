#pragma once

#include "cuda/mask/mask_rows.cuh"

namespace tadpole::cuda {

/// The bits of a packed mask by their position in C order.
class BitOperand {
 public:
  /// `shape` is that of the positions, and is not empty.
  BitOperand(const NDArray& words, int64_t bit_offset, const Shape& shape) : by_row_(shape.back()) {
    const MaskOperand mask{words, true, bit_offset};
    rows_ = MaskRows(&mask, shape);
  }

  /// `count` is 1 to 32, and the other bits are 0. Only the bytes that hold them are read.
  __device__ __forceinline__ uint32_t read(int64_t position, int count) const {
    Division at = by_row_(position);
    uint32_t bits = 0;
#pragma unroll 1
    for (int done = 0; done < count; at = {at.quotient + 1, 0}) {
      const MaskRow row = rows_[at.quotient];
      const int64_t left = by_row_.divisor() - at.remainder;
      const int end = left < count - done ? done + static_cast<int>(left) : count;
#pragma unroll 1
      while (done < end) {
        const auto shift = static_cast<int>((row.first_bit + at.remainder) & 7);
        const int taken = 8 - shift < end - done ? 8 - shift : end - done;
        bits |= (uint32_t{*row.byte_of(at.remainder)} >> shift & ((1U << taken) - 1)) << done;
        done += taken;
        at.remainder += taken;
      }
    }
    return bits;
  }

 private:
  Divider by_row_;
  MaskRows rows_;
};

/// An unpacked mask, read as bits in the same way. T is the unsigned integer of its width.
template <typename T, int N>
__device__ __forceinline__ uint32_t nonzero_bits(const Operand& mask, T magnitude, int64_t position,
                                                 int count) {
  const auto values = mask.read<T, N>(position, count);
  uint32_t bits = 0;
#pragma unroll
  for (int n = 0; n < N; ++n) bits |= (values[n] & magnitude) != 0 ? 1U << n : 0U;
  return bits;
}

}  // namespace tadpole::cuda
