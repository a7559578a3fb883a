// What a fused group calls for each tile on the CPU, where going through an op's body would cost too much.
#pragma once

#include <span>

#include "helpers/common/arithmetic.h"
#include "helpers/common/operations.h"
#include "helpers/cpu/loop/streaming.h"
#include "helpers/cpu/simd/rows_kernel.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

using cpu::finish_streaming;
using cpu::should_stream;

using Inputs = std::span<const NDArray* const>;

// Each gives the kernel of the helper that it is named for. Its `apply` is null if the helper does more for
// these types than call it, such as converting an input or checking one.
kernels::RowsKernel compare_kernel(Comparison comparison, Inputs inputs, DataType result);
kernels::RowsKernel arithmetic_kernel(Arithmetic operation, Inputs inputs, DataType result);
kernels::RowsKernel unary_kernel(Unary function, DataType result);
kernels::RowsKernel where_kernel(Inputs inputs, DataType result);

/// Copies a box of elements with these strides into C order.
void pack_box(std::byte* to, std::byte* from, DataType dtype, const Shape& box, const Shape& strides);

}  // namespace tadpole::helpers
