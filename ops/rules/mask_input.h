// The mask that an op takes as input `index`. It is an array, or a comparison that a graph has fused into the
// op.
#pragma once

#include "helpers/fused_compare.h"
#include "ops/framework/execution.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

inline bool is_fused([[maybe_unused]] const Context& block) {
  // A selective build without comparisons links no fused kernels.
#if NOT_EXCLUDED(OP_greater) || NOT_EXCLUDED(OP_greater_equal) || NOT_EXCLUDED(OP_less) || \
    NOT_EXCLUDED(OP_less_equal) || NOT_EXCLUDED(OP_equals) || NOT_EXCLUDED(OP_not_equals)
  return detail::Execution::traits(block).fused_comparison.has_value();
#else
  return false;
#endif
}

/// Checks the operands of a fused mask as the comparison itself would.
Compared compared_mask(const Context& block, size_t index);

Shape mask_shape(const Context& block, size_t index);

/// The length of the last axis that the input holds as bits, if the call says that it is packed.
using BitLength = std::optional<int64_t>;

helpers::PackedMask pack_mask_input(const Context& block, size_t index, BitLength bits);

/// Packs the mask once for both the shape function and the body.
const helpers::PackedMask& packed_mask(Context& block, size_t index, BitLength bits = {});

/// Counts the true elements. As a graph loads there are no values, and the planner supplies a number instead.
int64_t count_true(Context& block, size_t index, BitLength bits = {});

}  // namespace tadpole::ops
