#include "array/mask_types.h"
#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "ops/rules/mask_input.h"
#include "ops/rules/mask_operand.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_boolean_mask)
DECLARE_TYPES(boolean_mask) {
  op.summary("Keeps the elements or slices of x where mask is true, in C order.")
      .input("x", ALL_TYPES, "The values.")
      .input("mask", kAnyMask, "Its shape is that of the axes of x from `axis` on, as many as it has.")
      .int_arg("axis", 0, "The first axis of x that mask covers.")
      .output("out", "x with the masked axes replaced by one, of the true positions.")
      .strides(Strides::kAny);
  declare_packing(op);
  detail::declare_traits(op, {.mask_input = 1});
}

/// A packed mask has a bit for each position of the last axis of x that it covers.
static BitLength bit_length(const Context& block, int first, int last) {
  const Shape& shape = INPUT_VARIABLE(0).shape();
  if (!is_packed(block)) return std::nullopt;
  return first < last && last <= shape.rank() ? shape[last - 1] : 0;
}

DECLARE_SHAPE_FN(boolean_mask) {
  const NDArray& x = INPUT_VARIABLE(0);
  const Shape& mask = INPUT_VARIABLE(1).shape();
  const int first = block.axis_arg("axis", x.rank());
  const int last = first + mask.rank();
  const BitLength bits = bit_length(block, first, last);
  const Shape positions = bits ? unpacked_shape(block, 1, "mask", *bits) : mask;
  REQUIRE_TRUE(last <= x.rank() && x.shape().axes(first, last) == positions, "mask has shape ", mask,
               "; expected it", bits ? ", but for its last axis," : "", " to match the shape of x, ",
               x.shape(), ", from axis ", first, " on");
  return {{x.dtype(), splice(x.shape(), first, last, {count_true(block, 1, bits)})}};
}

CUSTOM_OP_IMPL(boolean_mask, 2, 1, false, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  const int first = block.axis_arg("axis", x.rank());
  const int last = first + INPUT_VARIABLE(1).rank();
  helpers::boolean_mask(x, packed_mask(block, 1, bit_length(block, first, last)), first, last,
                        OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
