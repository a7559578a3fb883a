#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// out[outer, n, slice] = x[outer, coordinates[n], slice], where the int64 coordinates are on axes [first,
/// last) of x and known to be good.
void gather_coordinates(const NDArray& x, const NDArray& coordinates, int first, int last,
                        const NDArray& out);

}  // namespace tadpole::cuda
