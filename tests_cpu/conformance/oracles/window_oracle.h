// Slicing, padding and permuting, one element at a time, for valid input.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "conformance/tensor.h"

namespace conformance::oracle {

/// One item between the brackets of x[...], as Python writes it.
struct Subscript {
  enum class Kind : uint8_t { kRange, kIndex, kNewAxis, kEllipsis };

  Kind kind = Kind::kRange;
  std::optional<int64_t> begin = {};
  std::optional<int64_t> end = {};
  int64_t step = 1;
};

Tensor subscript(const Tensor& x, std::vector<Subscript> items);

enum class PadMode : uint8_t { kConstant, kReflect, kSymmetric, kEdge, kWrap };

/// `amounts` has two for each axis, and `value` is one element of x's type.
Tensor pad(const Tensor& x, const Dims& amounts, PadMode mode, const Tensor& value);

Tensor permute(const Tensor& x, const Dims& axes);

}  // namespace conformance::oracle
