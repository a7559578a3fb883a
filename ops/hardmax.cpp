#include "helpers/hardmax.h"

#include "array/shape_math.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_hardmax)
DECLARE_TYPES(hardmax) {
  op.summary("1 at the first maximum along an axis, and 0 elsewhere. NaN is the largest.")
      .input("x", ALL_TYPES, "The values.")
      .int_arg("axis", -1, "The axis to search.")
      .bool_arg("all_ties", false, "Mark every maximum, not only the first.")
      .output("out", "The shape and type of x.")
      .strides(Strides::kAnyOnInputs);
}

DECLARE_SHAPE_FN(hardmax) {
  const NDArray& x = INPUT_VARIABLE(0);
  normalize_axis(INT_ARG("axis"), x.rank());
  return {{x.dtype(), x.shape()}};
}

CUSTOM_OP_IMPL(hardmax, 1, 1, false, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  const ExactScalar one(1.0, x.dtype(), "one");
  helpers::hardmax(x, block.axis_arg("axis", x.rank()), B_ARG("all_ties"), one.array(), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
