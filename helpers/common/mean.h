// The sums behind a scatter's mean, which cannot overflow.
#pragma once

#include <cstdint>
#include <limits>

namespace tadpole {

/// A sum of 128 bits. A signed term comes with its sign bit flipped, which adds a constant to the mean and
/// makes it round down.
struct IntegerSum {
  static constexpr IntegerSum of(uint64_t term) { return {term, 0}; }

  constexpr IntegerSum operator+(const IntegerSum& other) const {
    const uint64_t sum = low + other.low;
    return {sum, high + other.high + (sum < low ? 1 : 0)};
  }

  constexpr uint64_t mean(int64_t count) const {
    const auto divisor = static_cast<uint64_t>(count);
    if (high == 0) return low / divisor;
    // This is long division, in digits so narrow that the remainder and one more digit fit in 64 bits.
    const int digit_bits = divisor >> 32 == 0 ? 32 : 1;
    uint64_t quotient = 0;
    uint64_t remainder = high;
    for (int done = 0; done < 64; done += digit_bits) {
      remainder = remainder << digit_bits | low << done >> (64 - digit_bits);
      quotient = quotient << digit_bits | remainder / divisor;
      remainder %= divisor;
    }
    return quotient;
  }

  uint64_t low;
  uint64_t high;
};

/// Beside the plain sum runs one that is scaled down, which takes over if the plain one overflows.
template <typename Real>
struct FloatSum {
  static constexpr FloatSum of(Real term) { return {term, term * Real{0x1p-64}}; }

  constexpr FloatSum operator+(const FloatSum& other) const {
    return {plain + other.plain, scaled + other.scaled};
  }

  constexpr Real mean(int64_t count) const {
    if (is_finite(plain)) return plain / static_cast<Real>(count);
    if (!is_finite(scaled)) return scaled;
    // Rounding may carry the mean of the largest values past them.
    const Real result = scaled / static_cast<Real>(count) * Real{0x1p64};
    if (is_finite(result)) return result;
    return result > 0 ? std::numeric_limits<Real>::max() : std::numeric_limits<Real>::lowest();
  }

  static constexpr bool is_finite(Real value) {
    return value >= std::numeric_limits<Real>::lowest() && value <= std::numeric_limits<Real>::max();
  }

  Real plain;
  Real scaled;
};

}  // namespace tadpole
