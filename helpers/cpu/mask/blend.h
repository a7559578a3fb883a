#pragma once

#include "helpers/cpu/simd/rows_kernel.h"

namespace tadpole::kernels {

/// out = in[0] ? in[1] : in[2], for mask bytes and values of `width` bytes.
RowsKernel blend_kernel(int64_t width);

}  // namespace tadpole::kernels
