#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// `one` is 1 in x's type, of rank 0. `out` is in C order.
void hardmax(const NDArray& x, int axis, bool all_ties, const NDArray& one, const NDArray& out);

}  // namespace tadpole::helpers
