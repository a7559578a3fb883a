#pragma once

#include "helpers/common/mask_operand.h"

namespace tadpole::helpers {

/// top_k among the positions of x that `mask` allows. k is the outputs' length along the
/// axis, and may exceed that of x.
void masked_top_k(const NDArray& x, const MaskOperand& mask, int axis, bool sorted, bool largest,
                  const NDArray& values, const NDArray& indices);

}  // namespace tadpole::helpers
