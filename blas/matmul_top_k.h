#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::blas {

/// Fills scores[q, k] and indices[q, k] with each query's best inner products, and -inf and -1 where too few
/// items are allowed. `mask` is [q, n], with a zero stride if the queries share it, or null.
void matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray* mask, const NDArray& scores,
                  const NDArray& indices, bool allow_tf32);

}  // namespace tadpole::blas
