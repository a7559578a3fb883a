#include "array/mask_types.h"
#include "helpers/dispatch.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_select)
DECLARE_TYPES(select) {
  op.summary("Takes elements, or whole slices along an axis, from x where cond is true and from y elsewhere.")
      .input("cond", kAnyMask, "The shape of x, or one element, or one element for each position of `axis`.")
      .input("x", ALL_TYPES, "The values where cond is true.")
      .numbers_like("y")
      .input("y", ALL_TYPES, "The values where cond is false; the shape of x.")
      .numbers_like("x")
      .int_arg("axis", 0, "The axis that a row mask runs along.")
      .output("out", "The shape of x, in the type that x and y promote to.")
      .strides(Strides::kAny)
      .in_place_on_any_input();
}

DECLARE_SHAPE_FN(select) {
  return {select_shape(block, block.axis_arg("axis", INPUT_VARIABLE(1).rank()))};
}

CUSTOM_OP_IMPL(select, 3, 1, true, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(1);
  helpers::select(INPUT_VARIABLE(0), x, INPUT_VARIABLE(2), block.axis_arg("axis", x.rank()),
                  OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
