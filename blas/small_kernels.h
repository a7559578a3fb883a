// The inner loops for a batch of products that are too small to repay gemm's choice of blocks.
#pragma once

#include <cstdint>

#include "helpers/cpu/loop/copy_rectangle.h"
#include "tadpole/dtype.h"

namespace tadpole::blas {

/// Matrices of one layout, each `step` bytes after the last.
struct MatrixStack {
  kernels::Plane first;
  int64_t step;
};

/// No length is 0.
struct ProductShape {
  int64_t rows;
  int64_t cols;
  int64_t depth;
};

using SmallKernel = void (*)(MatrixStack out, MatrixStack a, MatrixStack b, ProductShape shape,
                             int64_t count);

enum class SmallMethod : uint8_t {
  kRows,  ///< Adds up rows of b, which is [depth, cols]. The rows of b and of `out` are contiguous.
  kDots,  ///< Takes inner products with rows of b, which is [cols, depth]. The rows of a and b are
          ///< contiguous.
};

/// `type` is float32 or float64.
SmallKernel small_kernel(DataType type, SmallMethod method, ProductShape shape);

}  // namespace tadpole::blas
