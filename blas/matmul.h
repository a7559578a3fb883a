#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::blas {

/// out[..., m, n] = a[..., m, k] times b[..., k, n]. All three have the same leading axes, any strides and
/// float types, of which that of `out` is the widest.
void matmul(const NDArray& a, const NDArray& b, const NDArray& out, bool allow_tf32);

/// A view with the last two axes swapped.
NDArray transposed(const NDArray& matrices);

}  // namespace tadpole::blas
