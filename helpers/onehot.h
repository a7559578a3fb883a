#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// `out` is in C order, and `axis` is its depth; `indices` has one element for each position of its other
/// axes. `on` and `off` are of its type and rank 0. `other_traffic` is what else the call has put through the
/// cache.
void onehot(const NDArray& indices, int axis, const NDArray& on, const NDArray& off, bool wrap_negative,
            const NDArray& out, int64_t other_traffic = 0);

}  // namespace tadpole::helpers
