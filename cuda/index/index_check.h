#pragma once

#include "array/function_ref.h"
#include "helpers/common/operations.h"
#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// Runs `work`, which reads every index unless `moved` is 0, and fails for the first bad one. `bounds` has
/// the length of the indexed axis, or one for each position of the last axis of `indices`. The kernels of
/// `work` skip a bad index and set the flag that it is given, if any. In deferred mode nothing waits and
/// nothing is thrown: the fault is recorded, and the good indices take effect.
void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved, OnFailure on_failure,
                          FunctionRef<void(int32_t* seen_bad)> work);

}  // namespace tadpole::cuda
