// Finds and reports an index that is out of range.
#pragma once

#include "array/function_ref.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// What becomes of the output of a failed call. One that is discarded may be written before every index is
/// checked, which saves reading the indices twice.
enum class OnFailure : uint8_t { kKeepOutput, kDiscardOutput };

/// Reports the index at `position` in C order. `value` is its bits, sign-extended if `type` is signed.
[[noreturn]] void fail_index(const Shape& shape, int64_t position, DataType type, int64_t value,
                             int64_t bound);

/// Thrown by a loop that meets a bad index, which need not be the first.
struct BadIndex {};

/// Runs `work`, which reads every index unless `moved` is 0, and fails for the first bad one. `bounds` has
/// the length of the indexed axis, or one for each position of the last axis of `indices`.
void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved, OnFailure on_failure,
                          FunctionRef<void()> work);

}  // namespace tadpole::helpers
