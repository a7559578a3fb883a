// Arithmetic and comparisons, one element at a time, for valid input.
#pragma once

#include <cstdint>
#include <string_view>

#include "conformance/tensor.h"

namespace conformance::oracle {

/// The first five are numbered as scatter's reduction argument.
enum class Operation : uint8_t { kAssign, kAdd, kMultiply, kMin, kMax, kSubtract };

/// Applies updates[i] to x[targets[i]], in order. Halves are held in float32 until the end.
Tensor apply(const Tensor& x, const Dims& targets, const Tensor& updates, Operation operation);

/// These broadcast and promote.
Tensor arithmetic(const Tensor& x, const Tensor& y, Operation operation);
Tensor compare(const Tensor& x, const Tensor& y, std::string_view op);

}  // namespace conformance::oracle
