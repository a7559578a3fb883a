#pragma once

#include "helpers/common/reduction.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

/// The loop under scatter_elements. It copies x to `out`, unless they are the same elements, and applies the
/// updates, converted to its type. They have the shape of `indices`, and are not empty; the rank is 2 or
/// more. It never allocates.
void scatter_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& updates,
                          Reduction reduction, bool skip_outside, const NDArray& out);

}  // namespace tadpole::cpu
