// The mask ops, one element at a time, for valid input.
#pragma once

#include <cstdint>

#include "conformance/tensor.h"

namespace conformance::oracle {

Tensor where(const Tensor& cond, const Tensor& x, const Tensor& y);
Tensor select(const Tensor& cond, const Tensor& x, const Tensor& y, int64_t axis);
Tensor nonzero(const Tensor& x, int64_t size, int64_t fill);
Tensor boolean_mask(const Tensor& x, const Tensor& mask, int64_t axis);

}  // namespace conformance::oracle
