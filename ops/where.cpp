#include "helpers/dispatch.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_where)
DECLARE_TYPES(where) {
  op.summary("Takes each element from x where cond is true, and from y elsewhere.")
      .input("cond", MASK_TYPES, "The mask. All three inputs broadcast.")
      .input("x", ALL_TYPES, "The values where cond is true.")
      .broadcasts()
      .input("y", ALL_TYPES, "The values where cond is false.")
      .broadcasts()
      .output("out", "The broadcast shape, in the type that x and y promote to.")
      .strides(Strides::kAny)
      .in_place_on_any_input();
}

DECLARE_SHAPE_FN(where) {
  return {where_shape(INPUT_VARIABLE(0), INPUT_VARIABLE(1), INPUT_VARIABLE(2))};
}

CUSTOM_OP_IMPL(where, 3, 1, true, 0, 0) {
  helpers::where(INPUT_VARIABLE(0), INPUT_VARIABLE(1), INPUT_VARIABLE(2), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
