#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// k is the outputs' length along the axis.
void top_k(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
           const NDArray& indices);

}  // namespace tadpole::helpers
