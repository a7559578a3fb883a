// No type holds both uint64 and a signed integer, so comparisons of the two have kernels of their own.
#pragma once

#include "helpers/common/operations.h"
#include "tadpole/dtype.h"

namespace tadpole {

constexpr bool lack_common_type(DataType a, DataType b) {
  return (a == DataType::kUInt64 && is_signed_integer(b)) || (b == DataType::kUInt64 && is_signed_integer(a));
}

/// The comparison that gives the same answer once its operands are swapped.
constexpr Comparison mirrored(Comparison comparison) {
  switch (comparison) {
    case Comparison::kGreater:
      return Comparison::kLess;
    case Comparison::kGreaterEqual:
      return Comparison::kLessEqual;
    case Comparison::kLess:
      return Comparison::kGreater;
    case Comparison::kLessEqual:
      return Comparison::kGreaterEqual;
    case Comparison::kEqual:
    case Comparison::kNotEqual:
      return comparison;
  }
  __builtin_unreachable();
}

}  // namespace tadpole
