// Elements are ranked by keys: signed integers of their width, where a larger key is a better rank and equal
// elements have equal keys.
#pragma once

#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole {

enum class Ranking : uint8_t {
  kLargest,        ///< NaN first.
  kSmallest,       ///< NaN last.
  kSmallestOrNaN,  ///< NaN first, as argmin has it.
};

/// An integer's key is `bits ^ flip`, once a bool is made 0 or 1. A float's is its magnitude bits, negated if
/// `bits ^ flip` is negative, or else `nan_key`.
struct KeyRule {
  constexpr KeyRule(DataType type, Ranking ranking)
      : width(size_of(type)),
        highest(INT64_MAX >> (64 - 8 * width)),
        flip((ranking == Ranking::kLargest ? 0 : -1) ^ (is_unsigned_integer(type) ? ~highest : 0)),
        infinity(type == DataType::kFloat16    ? 0x7C00
                 : type == DataType::kBFloat16 ? 0x7F80
                 : type == DataType::kFloat32  ? 0x7F80'0000
                 : type == DataType::kFloat64  ? 0x7FF0'0000'0000'0000
                                               : 0),
        nan_key(ranking == Ranking::kSmallest ? -highest : highest),
        is_bool(type == DataType::kBool) {}

  constexpr bool is_float() const { return infinity != 0; }

  int64_t width;
  int64_t highest;  ///< The largest key of this width.
  int64_t flip;
  int64_t infinity;
  int64_t nan_key;
  bool is_bool;
};

}  // namespace tadpole
