// The one routine of cuBLAS that Tadpole uses. The library is loaded when it is first needed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// A batch of matrices whose columns, or else rows, are contiguous. Distances count elements.
struct GemmMatrices {
  std::byte* data;
  bool by_rows;
  int64_t pitch;  ///< Between columns, or else rows, and at least the length of one.
  int64_t batch_step = 0;
};

/// Some of cuBLAS's kernels index a matrix in 32 bits, so its pitch times its other length must stay below
/// this.
inline constexpr int64_t kGemmSpanLimit = int64_t{1} << 31;

/// out[rows, cols] = a[rows, depth] times b[depth, cols], `batch` times. No length is 0 and no step is
/// negative.
struct Gemm {
  DataType factor_type;
  DataType out_type;  ///< The same, or float32 for halves. Halves always sum in float32.
  int64_t batch;
  int64_t rows;
  int64_t cols;
  int64_t depth;
  GemmMatrices a;
  GemmMatrices b;
  GemmMatrices out;  ///< It is never stored by rows.
  bool allow_tf32;
  bool adds;  ///< The product is added to what `out` holds.
};

/// Scratch for any number of products on the current stream. Throws if cuBLAS cannot be loaded; a later call
/// tries again.
NDArray gemm_workspace(Device device);

/// Queues the product on the current stream.
void run_gemm(const Gemm& gemm, const NDArray& workspace);

}  // namespace tadpole::cuda
