#pragma once

#include "helpers/common/arithmetic.h"
#include "helpers/cpu/simd/rows_kernel.h"
#include "tadpole/dtype.h"

namespace tadpole::kernels {

/// out = in[0] combined with in[1], all of `type`. Integers wrap, and halves compute in float32 and round
/// once. Bools read any non-zero byte as true; they add as or, subtract as exclusive or, and multiply as and.
/// An integer divided by 0 gives an arbitrary value.
RowsKernel arithmetic_kernel(Arithmetic operation, DataType type);

}  // namespace tadpole::kernels
