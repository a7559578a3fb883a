// Kernels for the functions of helpers/common/elementwise_math.h. Halves compute in float32 and round once.
#pragma once

#include "helpers/common/arithmetic.h"
#include "helpers/cpu/simd/rows_kernel.h"
#include "tadpole/dtype.h"

namespace tadpole::kernels {

/// out = function(in[0]), both of `type`, which the function takes.
RowsKernel unary_kernel(Unary function, DataType type);

/// The part of arithmetic_kernel that is not a sum, a difference or a product. `type` is not bool.
RowsKernel binary_function_kernel(Arithmetic operation, DataType type);

}  // namespace tadpole::kernels
