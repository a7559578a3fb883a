#include "helpers/dispatch.h"
#include "ops/rules/mask_input.h"
#include "ops/rules/shape_rules.h"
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
  detail::declare_traits(op, {.mask_input = 0});
}

DECLARE_SHAPE_FN(nonzero) {
  return {nonzero_shape(block, INT_ARG("size"))};
}

CUSTOM_OP_IMPL(nonzero, 1, 1, false, 0, 0) {
  const Shape shape = mask_shape(block, 0);
  // With a size, the shape function has packed nothing, and a mask on the stack saves an allocation.
  if (INT_ARG("size") >= 0)
    return helpers::nonzero(pack_mask_input(block, 0), shape, INT_ARG("fill"), OUTPUT_VARIABLE(0));
  helpers::nonzero(packed_mask(block, 0), shape, INT_ARG("fill"), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
