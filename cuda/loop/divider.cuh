// Division by a number known before the launch, as a multiplication: a GPU has no integer divider.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <cstdint>

namespace tadpole::cuda {

/// ceil(log2(divisor)).
constexpr int divider_shift(int64_t divisor) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(divisor - 1)));
}

/// ceil(2^(bits - 1 + shift) / divisor), which is exact for every non-negative dividend of `bits` signed
/// bits.
constexpr uint64_t divider_magic(int64_t divisor, int bits) {
  const __uint128_t power = __uint128_t{1} << (bits - 1 + divider_shift(divisor));
  return static_cast<uint64_t>((power - 1) / static_cast<uint64_t>(divisor) + 1);
}

__device__ __forceinline__ int32_t quotient(int32_t dividend, uint64_t magic, int shift) {
  return static_cast<int32_t>(__umulhi(2 * static_cast<uint32_t>(dividend), static_cast<uint32_t>(magic)) >>
                              shift);
}

__device__ __forceinline__ int64_t quotient(int64_t dividend, uint64_t magic, int shift) {
  return static_cast<int64_t>(__umul64hi(2 * static_cast<uint64_t>(dividend), magic) >> shift);
}

struct Division {
  int64_t quotient;
  int64_t remainder;
};

class Divider {
 public:
  Divider() = default;
  explicit constexpr Divider(int64_t divisor)
      : divisor_(divisor), magic_(divider_magic(divisor, 64)), shift_(divider_shift(divisor)) {}

  constexpr int64_t divisor() const { return divisor_; }

  /// `dividend` is not negative.
  __device__ __forceinline__ Division operator()(int64_t dividend) const {
    const int64_t whole = quotient(dividend, magic_, shift_);
    return {whole, dividend - whole * divisor_};
  }

 private:
  int64_t divisor_ = 1;
  uint64_t magic_ = uint64_t{1} << 63;
  int shift_ = 0;
};

}  // namespace tadpole::cuda
