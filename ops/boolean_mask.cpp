#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_boolean_mask)
static const helpers::PackedMask& kept_positions(Context& block) {
  return block.once([&] { return helpers::pack_mask(block.input_values(1)); });
}

DECLARE_TYPES(boolean_mask) {
  op.summary("Keeps the elements or slices of x where mask is true, in C order.")
      .input("x", ALL_TYPES, "The values.")
      .input("mask", MASK_TYPES, "Its shape is that of the axes of x from `axis` on, as many as it has.")
      .int_arg("axis", 0, "The first axis of x that mask covers.")
      .output("out", "x with the masked axes replaced by one, of the true positions.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(boolean_mask) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& mask = INPUT_VARIABLE(1);
  const int first = block.axis_arg("axis", x.rank());
  require_mask_fits(mask.shape(), x.shape(), first);
  const int64_t kept = counted_length(block, [&] { return helpers::count_hits(kept_positions(block)); });
  return {{x.dtype(), splice(x.shape(), first, first + mask.rank(), {kept})}};
}

CUSTOM_OP_IMPL(boolean_mask, 2, 1, false, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  const int first = block.axis_arg("axis", x.rank());
  helpers::boolean_mask(x, kept_positions(block), first, first + INPUT_VARIABLE(1).rank(),
                        OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
