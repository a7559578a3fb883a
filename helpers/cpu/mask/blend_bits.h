#pragma once

#include "helpers/cpu/simd/rows_kernel.h"

namespace tadpole::kernels {

/// How many bytes past its last bit the kernel may read.
inline constexpr int64_t kBlendBitsSlack = 8;

/// out = bit ? in[1] : in[2], for values of `width` bytes. in[0] has a bit for each element, with no gaps
/// between the rows.
RowsKernel blend_bits_kernel(int64_t width);

}  // namespace tadpole::kernels
