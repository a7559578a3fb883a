#pragma once

#include "helpers/mask_bits.h"

namespace tadpole::helpers {

/// `bits` covers axes [first, last) of x, which become axis `first` of `out`.
void boolean_mask(const NDArray& x, const MaskBits& bits, int first, int last, const NDArray& out);

}  // namespace tadpole::helpers
