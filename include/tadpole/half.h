// The two 16-bit float types. Conversions round to nearest even and are free of branches, so loops over them
// vectorise.
#pragma once

#include <bit>
#include <cstdint>

namespace tadpole {

/// IEEE 754 binary16.
struct Float16 {
  uint16_t bits;

  Float16() = default;

  constexpr explicit Float16(float value) : bits(0) {
    const auto raw = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = raw & 0x7FFFFFFFU;
    const uint32_t normal = (magnitude - 0x38000000U + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
    // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
    const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    uint32_t result = magnitude < 0x38800000U ? subnormal : normal;
    result = magnitude >= 0x47800000U ? 0x7C00U : result;
    result = magnitude > 0x7F800000U ? 0x7E00U | ((magnitude >> 13) & 0x3FFU) : result;
    bits = static_cast<uint16_t>(result | ((raw >> 16) & 0x8000U));
  }

  /// A signalling NaN comes out quiet, as it does from the hardware conversion.
  constexpr explicit operator float() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    const auto subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F;
    uint32_t result = (magnitude << 13) + (magnitude >= 0x7C00U ? 0x70000000U : 0x38000000U);
    result = magnitude < 0x400U ? std::bit_cast<uint32_t>(subnormal) : result;
    result |= magnitude > 0x7C00U ? 0x400000U : 0U;
    return std::bit_cast<float>(result | ((bits & 0x8000U) << 16));
  }
};

/// The upper half of a float32.
struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;

  constexpr explicit BFloat16(float value) : bits(0) {
    const auto raw = std::bit_cast<uint32_t>(value);
    const uint32_t rounded = raw + 0x7FFFU + ((raw >> 16) & 1U);
    bits = static_cast<uint16_t>(((raw & 0x7FFFFFFFU) > 0x7F800000U ? raw | 0x400000U : rounded) >> 16);
  }

  constexpr explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace tadpole
