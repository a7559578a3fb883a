// The loop under boolean_mask and the gathers: out[outer, n, slice] = x[outer, picked(n), slice].
#pragma once

#include <span>

#include "array/function_ref.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

/// Receives the byte offsets in x, within one outer position, of slices `first` and after.
using OffsetSink = FunctionRef<void(int64_t first, std::span<const int64_t> offsets)>;

/// Hands the offsets of slices [begin, end) to the sink, in batches. Many threads call it at once.
using OffsetSource = FunctionRef<void(int64_t begin, int64_t end, OffsetSink sink)>;

/// Axes [first, last) of x are picked from; in `out` they are the single axis `first`.
void gather_slices(const NDArray& x, int first, int last, OffsetSource source, const NDArray& out);

}  // namespace tadpole::cpu
