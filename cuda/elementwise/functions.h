#pragma once

#include "helpers/common/arithmetic.h"
#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// The part of the helper `arithmetic` that no combiner does. `out` is not empty, and not bool.
void binary_function(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out);

}  // namespace tadpole::cuda
