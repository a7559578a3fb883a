#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// Copies between arrays of one type and shape, in any layouts, on one device or on the CPU and a GPU. It
/// checks all of that, and the arrays may overlap.
void transfer(const NDArray& from, const NDArray& to);

}  // namespace tadpole::helpers
