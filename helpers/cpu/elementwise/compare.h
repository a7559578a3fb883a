#pragma once

#include "helpers/common/operations.h"
#include "helpers/cpu/simd/rows_kernel.h"
#include "tadpole/dtype.h"

namespace tadpole::kernels {

/// out = in[0] compared with in[1] as IEEE 754 does, in bytes of 0 or 1. Both inputs hold `type`.
RowsKernel compare_kernel(Comparison comparison, DataType type);

}  // namespace tadpole::kernels
