#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// The low bytes of `mark` where x and y have the same rank, and 0 elsewhere. All three have one type, and
/// `out` is not empty.
void mark_ties(const NDArray& x, const NDArray& y, uint64_t mark, const NDArray& out);

}  // namespace tadpole::cuda
