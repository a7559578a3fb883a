// Element-wise ops of two operands. The inputs broadcast to `out`; each is disjoint from it, or the same
// elements.
#pragma once

#include "helpers/kernels/arithmetic.h"
#include "helpers/kernels/compare.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

using kernels::Arithmetic;
using kernels::Comparison;

/// Compares in the type that x and y promote to. `out` is bool.
void compare(Comparison comparison, const NDArray& x, const NDArray& y, const NDArray& out);

/// Computes in the type of `out`. If that is bool, x and y are masks.
void arithmetic(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out);

/// x is a mask, and `out` is bool.
void boolean_not(const NDArray& x, const NDArray& out);

}  // namespace tadpole::helpers
