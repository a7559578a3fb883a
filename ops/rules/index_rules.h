// What the gathers and the scatters share. Input 0 is x and input 1 is indices.
#pragma once

#include "helpers/common/operations.h"
#include "tadpole/op_declaration.h"

namespace tadpole::ops {

/// The `axis` argument, which a scalar x does not have.
int indexed_axis(const Context& block);

/// The shape of the slices that indices picks along that axis.
Shape slices_shape(const Context& block);

/// Checks that indices has the rank of x, and is at most as long as x on every other axis.
void require_element_indices(const Context& block);

/// The shape of the slices that the tuples along the last axis of indices pick.
Shape tuple_slices_shape(const Context& block, int64_t batch_dims);

OnFailure on_failure(const Context& block);

}  // namespace tadpole::ops
