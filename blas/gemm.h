// The product of two matrices on the calling thread. It holds no state, takes no lock and allocates nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole::blas {

/// Products with at least so many rows and columns are summed in an order that follows from the depth alone.
inline constexpr int64_t kWideTileSide = 64;

/// A matrix whose rows, or else its columns, are contiguous and `pitch` elements apart.
struct GemmMatrix {
  std::byte* data;
  int64_t pitch;
  bool by_columns;
};

/// out[rows, cols] = a[rows, depth] times the transpose of b[cols, depth]. No length is 0, and `out` is
/// stored by rows. Every element of one product is summed in the same order.
struct GemmProduct {
  int64_t rows;
  int64_t cols;
  int64_t depth;
  GemmMatrix a;
  GemmMatrix b;
  GemmMatrix out;
  bool adds_to_out;
};

struct Gemm {
  /// `scratch` starts on a cache line.
  void (*multiply)(const GemmProduct& product, std::byte* scratch);

  /// Enough for any product up to this size.
  int64_t (*scratch_bytes)(int64_t rows, int64_t cols, int64_t depth);
};

/// `type` is float32 or float64.
Gemm gemm_for(DataType type);

}  // namespace tadpole::blas
