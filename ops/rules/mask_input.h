// The mask that an op takes as input `index`. It is an array, or a graph computes it as it is packed.
#pragma once

#include "helpers/dispatch.h"
#include "ops/framework/execution.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

/// The length of the last axis that the input holds as bits, if the call says that it is packed.
using BitLength = std::optional<int64_t>;

helpers::PackedMask pack_mask_input(const Context& block, size_t index, BitLength bits);

/// Packs the mask once for both the shape function and the body.
const helpers::PackedMask& packed_mask(Context& block, size_t index, BitLength bits = {});

/// Counts the true elements. As a graph loads there are no values, and the planner supplies a number instead.
int64_t count_true(Context& block, size_t index, BitLength bits = {});

}  // namespace tadpole::ops
