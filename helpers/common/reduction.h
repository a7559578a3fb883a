#pragma once

#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole {

/// How a scatter combines an update with the old value.
enum class Reduction : uint8_t { kAssign, kAdd, kMul, kMin, kMax, kSub, kMean };

/// Whether it computes a new value, rather than choosing one of the two.
constexpr bool is_arithmetic(Reduction reduction) {
  switch (reduction) {
    case Reduction::kAdd:
    case Reduction::kSub:
    case Reduction::kMul:
    case Reduction::kMean:
      return true;
    case Reduction::kAssign:
    case Reduction::kMin:
    case Reduction::kMax:
      return false;
  }
  __builtin_unreachable();
}

/// Whether the running value is a float32, rounded to `type` after the last update.
constexpr bool accumulates_in_float32(DataType type, Reduction reduction) {
  return (type == DataType::kFloat16 || type == DataType::kBFloat16) && is_arithmetic(reduction);
}

}  // namespace tadpole
