// In each, `out` is disjoint from the inputs or the same elements as x.
#pragma once

#include "helpers/index_check.h"
#include "helpers/reduction.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

void scatter(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis, Reduction reduction,
             const NDArray& out, OnFailure on_failure);

void scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                      Reduction reduction, const NDArray& out, OnFailure on_failure);

void scatter_nd(const NDArray& x, const NDArray& indices, const NDArray& updates, Reduction reduction,
                const NDArray& out, OnFailure on_failure);

}  // namespace tadpole::helpers
