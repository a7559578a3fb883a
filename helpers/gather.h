#pragma once

#include "helpers/index_check.h"
#include "tadpole/ndarray.h"

namespace tadpole::helpers {

void gather(const NDArray& x, const NDArray& indices, int axis, const NDArray& out, OnFailure on_failure);

void gather_elements(const NDArray& x, const NDArray& indices, int axis, const NDArray& out,
                     OnFailure on_failure);

void gather_nd(const NDArray& x, const NDArray& indices, int batch_dims, const NDArray& out,
               OnFailure on_failure);

}  // namespace tadpole::helpers
