#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// The inputs broadcast to `out`, and x and y convert to its type. cond may have any type.
void where(const NDArray& cond, const NDArray& x, const NDArray& y, const NDArray& out);

}  // namespace tadpole::helpers
