#pragma once

#include "helpers/common/operations.h"
#include "helpers/cpu/simd/rows_kernel.h"
#include "tadpole/dtype.h"

namespace tadpole::kernels {

/// out = in[0] compared with in[1] as IEEE 754 does, in bytes of 0 or 1. Both inputs hold `type`.
RowsKernel compare_kernel(Comparison comparison, DataType type);

/// The same for an int64 on the left and a uint64 on the right.
RowsKernel compare_mixed_signs_kernel(Comparison comparison);

}  // namespace tadpole::kernels
