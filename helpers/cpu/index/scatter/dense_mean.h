// A scatter's mean as two sums, of the updates and of ones, which costs less than grouping many short
// updates.
#pragma once

#include "array/function_ref.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

/// Adds updates, in place, to an array of the shape of x. The two have one type.
using AddUpdates = FunctionRef<void(const NDArray& sums, const NDArray& updates)>;

/// `tuples` counts the places that the indices name. Returns false, having written nothing, if grouping would
/// cost less or a sum might be wrong.
bool try_dense_mean(const NDArray& x, const NDArray& updates, int64_t tuples, AddUpdates add,
                    const NDArray& out);

}  // namespace tadpole::cpu
