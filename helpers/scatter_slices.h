#pragma once

#include "helpers/picks.h"

#include "helpers/kernels/scatter_rows.h"

namespace tadpole::helpers {

/// Joins updates[outer, n, slice] to target[outer, picked(n), slice] as if in the order of n. `updates` is
/// not empty. It never allocates.
void scatter_slices(const NDArray& target, const NDArray& indices, PickedAxes axes, const NDArray& updates,
                    kernels::ScatterRows kernel);

}  // namespace tadpole::helpers
