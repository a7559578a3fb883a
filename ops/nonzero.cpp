#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "ops/rules/mask_input.h"
#include "ops/rules/mask_operand.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_nonzero)
DECLARE_TYPES(nonzero) {
  op.summary("Lists the coordinates of the non-zero elements, in C order.")
      .input("x", ALL_TYPES, "NaN counts as non-zero, and -0.0 as zero.")
      .int_arg("size", -1, "If 0 or more, the number of rows: the list is cut or filled to it.")
      .int_arg("fill", -1,
               "The value of the rows added to reach `size`. As an index, -1 means the last item, unless the "
               "gather has a fill or the scatter has skip_outside.")
      .output("coordinates", "int64 [count, rank of x].")
      .strides(Strides::kAny);
  declare_packing(op);
  op.int_arg("length", -1, "With `packed`, which requires it, how many bits of each row of x count.");
  detail::declare_traits(op, {.mask_input = 0});
}

static BitLength bit_length(const Context& block) {
  const int64_t length = INT_ARG("length");
  if (!is_packed(block)) {
    REQUIRE_TRUE(length == -1, "length is ", length, ", but packed is false; expected no length");
    return std::nullopt;
  }
  REQUIRE_TRUE(length != -1, "length is missing; expected the number of bits in a row, since packed is true");
  return length;
}

static Shape shape_of_positions(const Context& block, BitLength bits) {
  if (!bits) return INPUT_VARIABLE(0).shape();
  Shape shape = unpacked_shape(block, 0, "x", *bits);
  checked_element_count(shape, 1);  // Zero strides can repeat more bits than int64 counts.
  return shape;
}

DECLARE_SHAPE_FN(nonzero) {
  const BitLength bits = bit_length(block);
  const int rank = shape_of_positions(block, bits).rank();
  const int64_t size = INT_ARG("size");
  return {{DataType::kInt64, {size >= 0 ? size : count_true(block, 0, bits), rank}}};
}

CUSTOM_OP_IMPL(nonzero, 1, 1, false, 0, 0) {
  const BitLength bits = bit_length(block);
  const Shape shape = shape_of_positions(block, bits);
  // With a size, the shape function has packed nothing, and a mask on the stack saves an allocation.
  if (INT_ARG("size") >= 0)
    return helpers::nonzero(pack_mask_input(block, 0, bits), shape, INT_ARG("fill"), OUTPUT_VARIABLE(0));
  helpers::nonzero(packed_mask(block, 0, bits), shape, INT_ARG("fill"), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
