// select, nonzero, and libnd4j's Where, which is one or the other.

#include "helpers/dispatch.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

[[maybe_unused]] OutputShapes select_shape(const Context& block, int axis) {
  const NDArray& cond = INPUT_VARIABLE(0);
  const NDArray& x = INPUT_VARIABLE(1);
  const NDArray& y = INPUT_VARIABLE(2);
  REQUIRE_TRUE(x.shape() == y.shape(), "y has shape ", y.shape(), "; expected the shape of x, ", x.shape());
  const int64_t rows = x.rank() == 0 ? 1 : x.shape()[axis];
  REQUIRE_TRUE(cond.shape() == x.shape() || cond.size() == 1 || cond.size() == rows, "cond has shape ",
               cond.shape(), "; expected the shape of x, ", x.shape(), ", or 1 element, or ", rows,
               " elements (the length of axis ", axis, ")");
  return {{promote_types(x.dtype(), y.dtype()), x.shape()}};
}

[[maybe_unused]] const helpers::PackedMask& true_elements(Context& block) {
  return block.once([&] { return helpers::pack_mask(block.input_values(0)); });
}

[[maybe_unused]] OutputShapes nonzero_shape(Context& block, int64_t size) {
  if (size < 0) size = counted_length(block, [&] { return helpers::count_hits(true_elements(block)); });
  return {{DataType::kInt64, {size, INPUT_VARIABLE(0).rank()}}};
}

}  // namespace

#if NOT_EXCLUDED(OP_select)
DECLARE_TYPES(select) {
  op.summary("Takes elements, or whole slices along an axis, from x where cond is true and from y elsewhere.")
      .input("cond", MASK_TYPES,
             "The shape of x, or one element, or one element for each position of `axis`.")
      .input("x", ALL_TYPES, "The values where cond is true.")
      .input("y", ALL_TYPES, "The values where cond is false; the shape of x.")
      .int_arg("axis", 0, "The axis that a row mask runs along.")
      .output("out", "The shape of x, in the type that x and y promote to.")
      .strides(Strides::kAny)
      .in_place_on_any_input();
}

DECLARE_SHAPE_FN(select) {
  return select_shape(block, block.axis_arg("axis", INPUT_VARIABLE(1).rank()));
}

CUSTOM_OP_IMPL(select, 3, 1, true, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(1);
  helpers::select(INPUT_VARIABLE(0), x, INPUT_VARIABLE(2), block.axis_arg("axis", x.rank()),
                  OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_nonzero)
DECLARE_TYPES(nonzero) {
  op.summary("Lists the coordinates of the non-zero elements, in C order.")
      .input("x", ALL_TYPES, "NaN counts as non-zero, and -0.0 as zero.")
      .int_arg("size", -1, "If 0 or more, the number of rows: the list is cut or filled to it.")
      .int_arg("fill", -1, "The value of the rows added to reach `size`.")
      .output("coordinates", "int64 [count, rank of x].")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(nonzero) {
  return nonzero_shape(block, INT_ARG("size"));
}

CUSTOM_OP_IMPL(nonzero, 1, 1, false, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  // With a size, the shape function has packed nothing, and a mask on the stack saves an allocation.
  if (INT_ARG("size") >= 0)
    return helpers::nonzero(helpers::pack_mask(x), x.shape(), INT_ARG("fill"), OUTPUT_VARIABLE(0));
  helpers::nonzero(true_elements(block), x.shape(), INT_ARG("fill"), OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_Where)
DECLARE_TYPES(Where) {
  op.summary("With one input, nonzero; with three, select along axis 0.")
      .input("cond", ALL_TYPES, "NaN is true, and -0.0 is false.")
      .optional_input("x", ALL_TYPES, "The values where cond is true.")
      .optional_input("y", ALL_TYPES, "The values where cond is false; the shape of x.")
      .output("out", "As nonzero or select gives.")
      .strides(Strides::kAny)
      .in_place_on_any_input();
}

DECLARE_SHAPE_FN(Where) {
  REQUIRE_TRUE(block.num_inputs() != 2, "got 2 inputs; expected 1 (cond) or 3 (cond, x, y)");
  return block.num_inputs() == 1 ? nonzero_shape(block, -1) : select_shape(block, 0);
}

CUSTOM_OP_IMPL(Where, 1, 1, true, 0, 0) {
  const NDArray& cond = INPUT_VARIABLE(0);
  if (block.num_inputs() == 1)
    return helpers::nonzero(true_elements(block), cond.shape(), 0, OUTPUT_VARIABLE(0));
  helpers::select(cond, INPUT_VARIABLE(1), INPUT_VARIABLE(2), 0, OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
