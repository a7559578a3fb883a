#pragma once

#include "helpers/index_check.h"

namespace tadpole::cuda {

/// As helpers::with_checked_indices. The kernels of `work` skip a bad index and set the flag that it is
/// given, if any. In deferred mode nothing waits and nothing is thrown: the fault is recorded, and the good
/// indices take effect.
void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved,
                          helpers::OnFailure on_failure, FunctionRef<void(int32_t* seen_bad)> work);

}  // namespace tadpole::cuda
