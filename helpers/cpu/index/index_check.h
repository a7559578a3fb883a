// Finds and reports an index that is out of range.
#pragma once

#include "array/function_ref.h"
#include "helpers/common/operations.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

/// Thrown by a loop that meets a bad index, which need not be the first.
struct BadIndex {};

/// Runs `work`, which reads every index unless `moved` is 0, and fails for the first bad one. `bounds` has
/// the length of the indexed axis, or one for each position of the last axis of `indices`.
void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved, OnFailure on_failure,
                          FunctionRef<void()> work);

}  // namespace tadpole::cpu
