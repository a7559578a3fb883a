#pragma once

#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole {

/// How a scatter joins an update to the old value. The first five have the numbers of the ops' argument.
enum class Reduction : uint8_t { kAssign, kAdd, kMul, kMin, kMax, kSub };

/// Whether the running value is a float32, rounded to `type` after the last update.
constexpr bool accumulates_in_float32(DataType type, Reduction reduction) {
  return (type == DataType::kFloat16 || type == DataType::kBFloat16) &&
         (reduction == Reduction::kAdd || reduction == Reduction::kSub || reduction == Reduction::kMul);
}

}  // namespace tadpole
