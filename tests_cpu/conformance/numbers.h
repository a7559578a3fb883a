// What an element's bits mean, worked out from the formats' definitions in long double.
#pragma once

#include <cstdint>
#include <optional>

#include "conformance/tensor.h"

namespace conformance {

inline uint64_t sign_bit(Type type) {
  return uint64_t{1} << (8 * type.width - 1);
}

inline uint64_t all_bits(Type type) {
  return sign_bit(type) | (sign_bit(type) - 1);
}

/// Everything but the two zeros.
inline bool is_true(const Tensor& tensor, int64_t position) {
  const uint64_t bits = tensor.bits(position);
  return bits != 0 && (tensor.type().kind != Kind::kFloat || bits != sign_bit(tensor.type()));
}

uint64_t infinity_bits(Type type);
bool is_nan(Type type, uint64_t bits);

/// Exact for every type.
long double decode(Type type, uint64_t bits);

/// A float rounds once, to nearest even. An integer truncates and saturates, and NaN gives 0.
uint64_t encode(Type type, long double value);

/// Of an integer tensor. A uint64 that int64 cannot hold gives the largest int64.
int64_t integer_at(const Tensor& tensor, int64_t position);

/// Each element through decode and encode, except that integers wrap and the same type keeps its bits.
Tensor convert(const Tensor& tensor, Type type);

/// Nothing for uint64 with a signed integer.
std::optional<Type> promote(Type a, Type b);

}  // namespace conformance
