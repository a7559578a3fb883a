// The element-wise functions that every back end computes. Their arithmetic is in elementwise_math.h.
#pragma once

#include <cstdint>

namespace tadpole {

enum class Arithmetic : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kFmod,
  kMinimum,
  kMaximum
};

/// Of integers, these refuse a y that holds a 0.
constexpr bool divides(Arithmetic operation) {
  return operation == Arithmetic::kDivide || operation == Arithmetic::kRemainder ||
         operation == Arithmetic::kFmod;
}

enum class Unary : uint8_t { kAbs, kNegative, kExp, kLog, kSqrt, kSigmoid };

}  // namespace tadpole
