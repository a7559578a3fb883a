// The cast op's rules for one element, given as its bits. The types are run-time values: all threads branch
// alike, and one kernel serves every pair.
#pragma once

#include <cuda_runtime.h>

#include "array/element_cast.h"

namespace tadpole::cuda {

/// The type is float32 or a half.
__device__ __forceinline__ float float_of(uint32_t bits, DataType type) {
  if (type == DataType::kFloat32) return std::bit_cast<float>(bits);
  if (type == DataType::kBFloat16) return std::bit_cast<float>(bits << 16);
  return static_cast<float>(std::bit_cast<Float16>(static_cast<uint16_t>(bits)));
}

__device__ __forceinline__ uint32_t bits_of(float value, DataType type) {
  if (type == DataType::kFloat32) return std::bit_cast<uint32_t>(value);
  return type == DataType::kBFloat16 ? BFloat16(value).bits : Float16(value).bits;
}

/// An integer's bits, extended to 64 as its type asks.
__device__ __forceinline__ uint64_t extended(uint64_t bits, DataType type) {
  const int64_t unused = 64 - 8 * size_of(type);
  return is_signed_integer(type) ? static_cast<uint64_t>(static_cast<int64_t>(bits << unused) >> unused)
                                 : bits;
}

template <typename Wide>
__device__ __forceinline__ uint64_t float_bits_from(Wide value, DataType to) {
  if (to == DataType::kFloat64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  return bits_of(to == DataType::kFloat32 ? static_cast<float>(value) : to_float_for_half(value), to);
}

__device__ __forceinline__ uint64_t saturated_bits(double value, DataType to) {
  const int64_t unused = 64 - 8 * size_of(to);
  if (!is_signed_integer(to)) {
    const auto wide = saturating_cast<uint64_t>(value);
    return wide < UINT64_MAX >> unused ? wide : UINT64_MAX >> unused;
  }
  const auto wide = saturating_cast<int64_t>(value);
  const int64_t highest = INT64_MAX >> unused;
  return static_cast<uint64_t>(wide > highest ? highest : wide < ~highest ? ~highest : wide);
}

/// The result's bits are the low ones.
__device__ __forceinline__ uint64_t convert_bits(uint64_t bits, DataType from, DataType to) {
  if (from == DataType::kBool || to == DataType::kBool) {
    bits = (bits & magnitude_bits(from)) != 0 ? 1 : 0;
    from = DataType::kUInt8;
  }
  if (!is_float(from)) {
    bits = extended(bits, from);
    if (!is_float(to)) return bits;
    return from == DataType::kUInt64 ? float_bits_from(bits, to)
                                     : float_bits_from(static_cast<int64_t>(bits), to);
  }
  auto wide = std::bit_cast<double>(bits);
  if (from != DataType::kFloat64) {
    const float narrow = float_of(static_cast<uint32_t>(bits), from);
    if (is_float(to) && to != DataType::kFloat64) return bits_of(narrow, to);
    wide = narrow;
  }
  return is_float(to) ? float_bits_from(wide, to) : saturated_bits(wide, to);
}

}  // namespace tadpole::cuda
