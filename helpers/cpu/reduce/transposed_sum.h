// A sum of floats takes its terms in C order, which would read a transposed matrix of long rows many times
// over. Its groups of terms are whole subtrees, so they can be summed first, in the order of memory.
#pragma once

#include "array/tad.h"

namespace tadpole::cpu {

/// The groups in each sum of x over `axes`, or 0 if its terms do not lie as such a matrix.
int64_t count_transposed_groups(const NDArray& x, AxisSet axes);

/// `sums` is float32 or float64 in C order, and takes the groups of one sum after those of another.
void sum_transposed_groups(const NDArray& x, AxisSet axes, const NDArray& sums);

}  // namespace tadpole::cpu
