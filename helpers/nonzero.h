#pragma once

#include "helpers/mask_bits.h"

namespace tadpole::helpers {

/// Writes the coordinates in `shape` of the hits to the rows of `out`, and `fill` to any rows left over.
void nonzero(const MaskBits& bits, const Shape& shape, int64_t fill, const NDArray& out);

}  // namespace tadpole::helpers
