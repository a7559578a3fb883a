#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// x, y and out have one shape. cond, of any type, has that shape, or one element, or one for each position
/// of `axis`.
void select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis, const NDArray& out);

}  // namespace tadpole::helpers
