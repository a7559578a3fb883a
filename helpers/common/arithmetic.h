// The element-wise functions that every back end computes.
#pragma once

#include <cstdint>

namespace tadpole {

enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply };

enum class Unary : uint8_t { kAbs, kNegative, kExp, kLog, kSqrt, kSigmoid };

}  // namespace tadpole
