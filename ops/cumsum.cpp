#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_cumsum)
DECLARE_TYPES(cumsum) {
  op.summary("The running sum along an axis.")
      .input("x", ALL_TYPES, "The values.")
      .int_arg("axis", -1, "The axis to sum along.")
      .bool_arg("exclusive", false, "Leave each element out of its own sum, so that the first is 0.")
      .bool_arg("reverse", false, "Sum from the end of the axis.")
      .output("out", "The shape and type of x, but int64 for bool. Integers wrap.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(cumsum) {
  const NDArray& x = INPUT_VARIABLE(0);
  normalize_axis(INT_ARG("axis"), x.rank());
  return {{x.dtype() == DataType::kBool ? DataType::kInt64 : x.dtype(), x.shape()}};
}

CUSTOM_OP_IMPL(cumsum, 1, 1, true, 0, 0) {
  const NDArray& x = INPUT_VARIABLE(0);
  if (x.size() == 0) return;
  helpers::cumsum(x, block.axis_arg("axis", x.rank()), B_ARG("exclusive"), B_ARG("reverse"),
                  OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
