#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// As batched_matmul, but `out` may be empty, and a batch that shares b becomes one product.
void matmul(const NDArray& a, const NDArray& b, const NDArray& out, bool allow_tf32);

}  // namespace tadpole::helpers
