// Helpers whose mask is a comparison. On a GPU, and where that is quicker, the mask goes through scratch.
#pragma once

#include "helpers/common/compared.h"
#include "helpers/dispatch.h"

namespace tadpole::helpers {

/// As where. `out` overlaps no input.
void where_compared(const Compared& cond, const NDArray& x, const NDArray& y, const NDArray& out);

PackedMask pack_compared(const Compared& cond);

}  // namespace tadpole::helpers
