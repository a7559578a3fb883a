#include "conformance/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace conformance {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "long double must hold every 64-bit integer");

/// The exponent of the smallest normal number.
int min_exponent(Type type) {
  const int exponent_bits = 8 * type.width - 1 - type.fraction_bits;
  return 2 - (1 << (exponent_bits - 1));
}

long double decode_magnitude(Type type, uint64_t bits) {
  if (bits > infinity_bits(type)) return std::numeric_limits<long double>::quiet_NaN();
  if (bits == infinity_bits(type)) return std::numeric_limits<long double>::infinity();
  const uint64_t one = uint64_t{1} << type.fraction_bits;
  const int field = static_cast<int>(bits / one);
  const uint64_t significand = field == 0 ? bits : one + bits % one;
  const int exponent = min_exponent(type) + std::max(field - 1, 0);
  // Only the halves come here, and double holds their every power of two.
  const auto scale = std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent - type.fraction_bits) << 52);
  return static_cast<long double>(significand) * scale;
}

uint64_t encode_magnitude(Type type, long double value) {
  if (std::isnan(value)) return sign_bit(type) - 1;
  if (value == 0) return 0;
  if (std::isinf(value) || std::ilogb(value) > 1 - min_exponent(type)) return infinity_bits(type);
  const int exponent = std::max(std::ilogb(value), min_exponent(type));
  const auto significand = static_cast<uint64_t>(std::rint(std::ldexp(value, type.fraction_bits - exponent)));
  // The significand's leading one adds to the exponent field, and so does a carry out of the rounding.
  return (static_cast<uint64_t>(exponent - min_exponent(type)) << type.fraction_bits) + significand;
}

uint64_t wrap_integer(Type type, long double value) {
  const uint64_t bits = value < 0 ? 0 - static_cast<uint64_t>(-value) : static_cast<uint64_t>(value);
  return bits & all_bits(type);
}

uint64_t convert_bits(Type from, uint64_t bits, Type to) {
  const long double value = decode(from, bits);
  const bool wraps = from.kind != Kind::kFloat && (to.kind == Kind::kSigned || to.kind == Kind::kUnsigned);
  return wraps ? wrap_integer(to, value) : encode(to, value);
}

}  // namespace

uint64_t infinity_bits(Type type) {
  return (sign_bit(type) - 1) >> type.fraction_bits << type.fraction_bits;
}

bool is_nan(Type type, uint64_t bits) {
  return type.kind == Kind::kFloat && (bits & ~sign_bit(type)) > infinity_bits(type);
}

long double decode(Type type, uint64_t bits) {
  if (type.kind == Kind::kBool) return bits != 0 ? 1 : 0;
  if (type.kind == Kind::kUnsigned) return static_cast<long double>(bits);
  if (type == kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == kFloat64) return std::bit_cast<double>(bits);
  const bool negative = (bits & sign_bit(type)) != 0;
  const uint64_t rest = bits & ~sign_bit(type);
  if (type.kind == Kind::kSigned) {
    return static_cast<long double>(rest) - (negative ? static_cast<long double>(sign_bit(type)) : 0);
  }
  return negative ? -decode_magnitude(type, rest) : decode_magnitude(type, rest);
}

int64_t integer_at(const Tensor& tensor, int64_t position) {
  const Type type = tensor.type();
  const uint64_t bits = tensor.bits(position);
  if (type.kind != Kind::kSigned) return static_cast<int64_t>(std::min<uint64_t>(bits, INT64_MAX));
  return static_cast<int64_t>((bits & sign_bit(type)) != 0 ? bits | ~all_bits(type) : bits);
}

uint64_t encode(Type type, long double value) {
  if (type.kind == Kind::kBool) return value != 0 ? 1 : 0;
  if (type.kind == Kind::kFloat) {
    return (std::signbit(value) ? sign_bit(type) : 0) | encode_magnitude(type, std::fabs(value));
  }
  if (std::isnan(value)) return 0;
  const bool is_signed = type.kind == Kind::kSigned;
  const long double lowest = decode(type, is_signed ? sign_bit(type) : 0);
  const long double highest = decode(type, is_signed ? sign_bit(type) - 1 : all_bits(type));
  return wrap_integer(type, std::clamp(std::trunc(value), lowest, highest));
}

Tensor convert(const Tensor& tensor, Type type) {
  const Type from = tensor.type();
  if (from == type) return tensor;

  // With more elements than bit patterns, convert each pattern once.
  std::vector<uint64_t> table;
  if (static_cast<uint64_t>(tensor.size()) > all_bits(from)) {
    for (uint64_t bits = 0; bits <= all_bits(from); ++bits) table.push_back(convert_bits(from, bits, type));
  }
  Tensor result(type, tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t bits = table.empty() ? convert_bits(from, tensor.bits(i), type) : table[tensor.bits(i)];
    result.set_bits(i, bits);
    if (is_nan(type, bits)) result.mark_any_nan(i, true);
  }
  return result;
}

std::optional<Type> promote(Type a, Type b) {
  if (a == b || b == kBool) return a;
  if (a == kBool) return b;
  if (a.kind == b.kind) {
    if (a.width == b.width) return kFloat32;  // float16 with bfloat16
    return a.width > b.width ? a : b;
  }
  if (a.kind == Kind::kFloat) return a;
  if (b.kind == Kind::kFloat) return b;
  const auto [with_sign, without_sign] = a.kind == Kind::kSigned ? std::pair(a, b) : std::pair(b, a);
  if (without_sign == kUInt64) return std::nullopt;
  return Type{Kind::kSigned, std::max(with_sign.width, 2 * without_sign.width)};
}

}  // namespace conformance
