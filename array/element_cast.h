// What it means to convert one element. Every function is free of branches, so loops over them vectorise.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tadpole/dtype.h"

namespace tadpole {

/// The bits that make a value non-zero: all of an integer's, and all but a float's sign.
constexpr uint64_t magnitude_bits(DataType type) {
  return ~uint64_t{0} >> (64 - 8 * size_of(type) + (is_float(type) ? 1 : 0));
}

/// Truncates and saturates; NaN gives 0.
template <typename Integer, typename Float>
constexpr Integer saturating_cast(Float value) {
  using Limits = std::numeric_limits<Integer>;
  constexpr auto kLowest = static_cast<Float>(Limits::min());
  constexpr auto kAboveHighest = static_cast<Float>(Integer{1} << (Limits::digits - 1)) * 2;
  const bool inside = (value >= kLowest) & (value < kAboveHighest);
  auto result = static_cast<Integer>(inside ? value : Float{0});
  result = value >= kAboveHighest ? Limits::max() : result;
  return value < kLowest ? Limits::min() : result;
}

/// Rounds to odd: an inexact result has its last bit set. Rounding that to a half then gives what rounding
/// the original would, where rounding to nearest twice can be off by one.
template <typename Wide>
constexpr float to_float_for_half(Wide value) {
  if constexpr (std::is_same_v<Wide, double>) {
    const auto nearest = static_cast<float>(value);
    const auto back = static_cast<double>(nearest);
    const uint32_t overshot = __builtin_fabs(back) > __builtin_fabs(value) ? 1 : 0;
    const uint32_t inexact = back < value || back > value ? 1 : 0;
    return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshot) | inexact);
  } else if constexpr (sizeof(Wide) == 8) {
    // The same trick first brings a large integer within a double's 53 bits.
    constexpr Wide kLowBits = 0x7FF;
    const Wide odd = (value & ~kLowBits) | (((value & kLowBits) + kLowBits) & (kLowBits + 1));
    const bool fits = static_cast<uint64_t>(value) + (std::is_signed_v<Wide> ? 1ULL << 52 : 0) < 1ULL << 53;
    return to_float_for_half(static_cast<double>(fits ? value : odd));
  } else {
    return to_float_for_half(static_cast<double>(value));
  }
}

}  // namespace tadpole
