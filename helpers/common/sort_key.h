// Elements are ordered by keys: signed integers of their width, where a larger key comes first and equal
// elements have equal keys.
#pragma once

#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole {

enum class SortOrder : uint8_t {
  kLargest,        ///< NaN first.
  kSmallest,       ///< NaN last.
  kSmallestOrNaN,  ///< NaN first, as argmin has it.
};

/// An integer's key is `bits ^ flip`, once a bool is made 0 or 1. A float's is its magnitude bits, negated if
/// `bits ^ flip` is negative, or else `nan_key`.
struct KeyRule {
  constexpr KeyRule(DataType type, SortOrder order)
      : width(size_of(type)),
        highest(INT64_MAX >> (64 - 8 * width)),
        flip((order == SortOrder::kLargest ? 0 : -1) ^ (is_unsigned_integer(type) ? ~highest : 0)),
        infinity(type == DataType::kFloat16    ? 0x7C00
                 : type == DataType::kBFloat16 ? 0x7F80
                 : type == DataType::kFloat32  ? 0x7F80'0000
                 : type == DataType::kFloat64  ? 0x7FF0'0000'0000'0000
                                               : 0),
        nan_key(order == SortOrder::kSmallest ? -highest : highest),
        is_bool(type == DataType::kBool) {}

  constexpr bool is_float() const { return infinity != 0; }

  /// `Bits` is the unsigned integer of this width.
  template <typename Bits>
  constexpr bool is_nan(Bits bits) const {
    return is_float() && static_cast<Bits>(bits & static_cast<Bits>(highest)) > static_cast<Bits>(infinity);
  }

  template <typename Bits>
  constexpr std::make_signed_t<Bits> key_of(Bits bits) const {
    using Key = std::make_signed_t<Bits>;
    if (sizeof(Bits) == 1 && is_bool) bits = bits != 0 ? 1 : 0;
    const auto flipped = static_cast<Key>(bits ^ static_cast<Bits>(flip));
    if (sizeof(Bits) == 1 || !is_float()) return flipped;
    const auto magnitude = static_cast<Key>(bits & static_cast<Bits>(highest));
    return is_nan(bits) ? static_cast<Key>(nan_key) : flipped < 0 ? static_cast<Key>(-magnitude) : magnitude;
  }

  int64_t width;
  int64_t highest;  ///< The largest key of this width.
  int64_t flip;
  int64_t infinity;
  int64_t nan_key;
  bool is_bool;
};

}  // namespace tadpole
