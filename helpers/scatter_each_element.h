// The loop under scatter_elements. `indices` is not empty, and `updates` has its shape.
#pragma once

#include "array/function_ref.h"
#include "helpers/kernels/scatter_rows.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

/// Hands over the updates as jobs of single, packed elements. Those for one destination come in their order.
void for_each_element_job(const NDArray& target, const NDArray& indices, int axis, const NDArray& updates,
                          FunctionRef<void(const kernels::RowScatter&)> visit);

/// Copies x to `out`, unless they are the same elements, and applies the updates. It never allocates.
void scatter_each_element(const NDArray& x, const NDArray& indices, int axis, const NDArray& updates,
                          kernels::ScatterRows kernel, const NDArray& out);

}  // namespace tadpole::helpers
