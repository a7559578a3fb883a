// Scatter arithmetic on float16 and bfloat16, which holds the running values in float32.
#pragma once

#include "array/function_ref.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

/// Changes a float32 copy of a part of x. `part` cuts the same part from an operand with the first axis of x.
using WideUpdate = FunctionRef<void(const NDArray& wide, FunctionRef<NDArray(const NDArray&)> part)>;

/// Whether update_widened can take a cache-sized block of the first axis at a time, if that is not indexed.
bool can_widen_in_blocks(const NDArray& x, const NDArray& out);

/// Widens x, in blocks or as a whole, lets `update` change it, and rounds that into `out`.
void update_widened(const NDArray& x, const NDArray& out, bool in_blocks, WideUpdate update);

}  // namespace tadpole::cpu
