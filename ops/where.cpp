// where, and libnd4j's Where, which is nonzero or select.
#include "array/mask_types.h"
#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "helpers/tile_kernels.h"
#include "ops/rules/mask_input.h"
#include "ops/rules/mask_operand.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_where)
/// Finding arguments by name slows a small call, so a plain one reads these two by position.
static bool takes_bits(const Context& block) {
  return (B_ARG(0) || INT_ARG(0) != 0) && is_packed(block);
}

/// A packed mask is read in C order.
static Shape where_order(Context& block) {
  return takes_bits(block) ? Shape() : order_of_operands(block);
}

DECLARE_TYPES(where) {
  op.summary("Takes each element from x where cond is true, and from y elsewhere.")
      .input("cond", kAnyMask,
             "The mask. All three inputs broadcast, but for the last axis of a packed mask.")
      .input("x", ALL_TYPES, "The values where cond is true.")
      .broadcasts()
      .input("y", ALL_TYPES, "The values where cond is false.")
      .broadcasts()
      .output("out", "The broadcast shape, in the type that x and y promote to.")
      .strides(Strides::kAny)
      .in_place_on_any_input();
  declare_packing(op);
  detail::declare_traits(
      op, {.is_elementwise = true, .kernel = helpers::where_kernel, .axis_order = where_order});
}

/// The values alone decide the length of the last axis.
static Shape shape_by_bits(const Context& block) {
  const Shape values = broadcast_shape({{"x", INPUT_VARIABLE(1)}, {"y", INPUT_VARIABLE(2)}});
  REQUIRE_TRUE(values.rank() > 0, "x and y have shape []; expected an axis for the packed bits");
  Shape shape = values;
  REQUIRE_TRUE(broadcast_with(shape, unpacked_shape(block, 0, "cond", values.back())), "cond has shape ",
               INPUT_VARIABLE(0).shape(), "; expected one that, but for its last axis, broadcasts with ",
               values, ", the shape of x and y");
  return shape;
}

static void where_by_bits(const Context& block) {
  const NDArray& cond = INPUT_VARIABLE(0);
  const NDArray& out = OUTPUT_VARIABLE(0);
  if (out.size() == 0) return;
  // One word decides many elements, so an output that is the mask itself would overwrite bits too early.
  const NDArray words = cond.bytes() == out.bytes() ? cond.copy() : cond;
  helpers::where_bits(
      words.broadcast_to(splice(out.shape(), out.rank() - 1, out.rank(), {cond.shape().back()})),
      INT_ARG("bit_offset"), INPUT_VARIABLE(1), INPUT_VARIABLE(2), out);
}

DECLARE_SHAPE_FN(where) {
  const NDArray& x = INPUT_VARIABLE(1);
  const NDArray& y = INPUT_VARIABLE(2);
  const DataType type = promote_types(x.dtype(), y.dtype());
  if (takes_bits(block)) return {{type, shape_by_bits(block)}};
  return {{type, broadcast_shape({{"cond", INPUT_VARIABLE(0)}, {"x", x}, {"y", y}})}};
}

CUSTOM_OP_IMPL(where, 3, 1, true, 0, 0) {
  if (takes_bits(block)) return where_by_bits(block);
  helpers::where(INPUT_VARIABLE(0), INPUT_VARIABLE(1), INPUT_VARIABLE(2), OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_Where)
DECLARE_TYPES(Where) {
  op.summary("With one input, nonzero; with three, select along axis 0.")
      .input("cond", ALL_TYPES, "NaN is true, and -0.0 is false.")
      .optional_input("x", ALL_TYPES, "The values where cond is true.")
      .numbers_like("y")
      .optional_input("y", ALL_TYPES, "The values where cond is false; the shape of x.")
      .numbers_like("x")
      .output("out", "As nonzero or select gives.")
      .strides(Strides::kAny)
      .in_place_on_any_input();
}

DECLARE_SHAPE_FN(Where) {
  REQUIRE_TRUE(block.num_inputs() != 2, "got 2 inputs; expected 1 (cond) or 3 (cond, x, y)");
  if (block.num_inputs() == 3) return {select_shape(block, 0)};
  return {{DataType::kInt64, {count_true(block, 0), INPUT_VARIABLE(0).rank()}}};
}

CUSTOM_OP_IMPL(Where, 1, 1, true, 0, 0) {
  const NDArray& cond = INPUT_VARIABLE(0);
  if (block.num_inputs() == 1)
    return helpers::nonzero(packed_mask(block, 0), cond.shape(), 0, OUTPUT_VARIABLE(0));
  helpers::select(cond, INPUT_VARIABLE(1), INPUT_VARIABLE(2), 0, OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
