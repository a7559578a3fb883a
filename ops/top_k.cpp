#include "array/mask_types.h"
#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "helpers/masked_top_k.h"
#include "ops/framework/traits.h"
#include "ops/rules/mask_operand.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_top_k)
DECLARE_TYPES(top_k) {
  op.summary(
        "The k largest or smallest elements along an axis. NaN is the largest; of equals the first wins.")
      .input("x", ALL_TYPES, "The values to rank.")
      .optional_input("k", INTEGER_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .optional_input("mask", kAnyMask, "True for the positions that may win. It broadcasts to x.")
      .allows_skipped_inputs()
      .int_arg("k", 1, "How many to take, from 0 to the length of the axis, or more with a mask.")
      .int_arg("axis", -1, "The axis to rank along.")
      .bool_arg("sorted", true, "Best first; otherwise in index order.")
      .bool_arg("largest", true, "The largest; otherwise the smallest.")
      .output("values",
              "The shape of x, with k along the axis. A row short of k allowed positions ends in -inf, the "
              "lowest integer or false; without `largest`, in +inf, the highest integer or true.")
      .output("indices",
              "Where the values stand along the axis, as int64. A row short of k allowed positions ends in "
              "-1, which a gather without `fill` takes for the last item.")
      .strides(Strides::kAny);
  declare_packing(op);
  detail::declare_traits(op, {.suits_any_layout = [](auto /*ints*/) { return true; }});
}

DECLARE_SHAPE_FN(top_k) {
  const NDArray& x = INPUT_VARIABLE(0);
  const int axis = normalize_axis(INT_ARG("axis"), x.rank());
  const int64_t k = block.has_input(1) ? integer_value(block, 1, "k") : INT_ARG("k");
  if (mask_operand(block, 2, x.shape(), "x")) {
    REQUIRE_TRUE(k >= 0, "k is ", k, "; expected 0 or more");
  } else {
    REQUIRE_TRUE(k >= 0 && k <= x.shape()[axis], "k is ", k, "; expected 0 to ", x.shape()[axis],
                 ", the length of axis ", axis, " of x");
  }
  const Shape shape = splice(x.shape(), axis, axis + 1, {k});
  return {{x.dtype(), shape}, {DataType::kInt64, shape}};
}

CUSTOM_OP_IMPL(top_k, 1, 2, false, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  const int axis = block.axis_arg("axis", x.rank());
  if (const std::optional<MaskOperand> mask = mask_operand(block, 2, x.shape(), "x")) {
    return helpers::masked_top_k(x, *mask, axis, B_ARG("sorted"), B_ARG("largest"), OUTPUT_VARIABLE(0),
                                 OUTPUT_VARIABLE(1));
  }
  helpers::top_k(x, axis, B_ARG("sorted"), B_ARG("largest"), OUTPUT_VARIABLE(0), OUTPUT_VARIABLE(1));
}
#endif

}  // namespace tadpole::ops
