// Multiplies a batch of small matrices, many to a call of the inner loop.
#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::blas {

/// out = a times b, which all have the same batch axes. It also takes tall matrices times small ones. For any
/// other shape it does nothing, and returns false.
bool multiply_small(const NDArray& a, const NDArray& b, const NDArray& out);

}  // namespace tadpole::blas
