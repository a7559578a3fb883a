#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// top_k among the positions that `mask`, which broadcasts to x, allows. k is the outputs' length along the
/// axis, and may exceed that of x.
void masked_top_k(const NDArray& x, const NDArray& mask, int axis, bool sorted, bool largest,
                  const NDArray& values, const NDArray& indices);

}  // namespace tadpole::helpers
