#pragma once

#include "helpers/cpu/index/index_offsets.h"

#include "helpers/cpu/index/scatter/scatter_rows.h"

namespace tadpole::cpu {

/// Combines updates[outer, n, slice] with target[outer, indices[n], slice] as if in the order of n. `updates`
/// is not empty. It never allocates.
void scatter_slices(const NDArray& target, const NDArray& indices, IndexedAxes axes, const NDArray& updates,
                    kernels::ScatterRows kernel);

}  // namespace tadpole::cpu
