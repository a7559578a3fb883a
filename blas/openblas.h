// Tadpole's own copy of OpenBLAS: loaded on first use, single-threaded, and safe to call from any thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole::blas {

/// A matrix as BLAS takes it: its rows, or else its columns, are contiguous and `pitch` elements apart.
struct BlasMatrix {
  std::byte* data;
  int64_t pitch;
  bool by_columns;
};

/// out[rows, cols] = a[rows, depth] times the transpose of b[cols, depth]. No length is 0, every offset fits
/// in 32 bits, and `out` is stored by rows.
struct BlasProduct {
  DataType type;  ///< float32 or float64.
  int64_t rows;
  int64_t cols;
  int64_t depth;
  BlasMatrix a;
  BlasMatrix b;
  BlasMatrix out;
  bool adds_to_out;
};

/// The file to load. A binding that carries its own OpenBLAS replaces this function.
const char* openblas_file();

/// Throws if OpenBLAS cannot be loaded; a later call tries again.
void require_openblas();

/// Runs on the calling thread. It cannot fail once require_openblas has returned.
void run_openblas(const BlasProduct& product);

}  // namespace tadpole::blas
