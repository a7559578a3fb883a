// sort and argsort.
#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

[[maybe_unused]] static void declare_sort(OpBuilder& op) {
  op.input("x", ALL_TYPES, "The values to sort. NaN is the largest, and -0.0 equals 0.0.")
      .int_arg("axis", -1, "The axis to sort along.")
      .bool_arg("descending", false, "The largest first; otherwise the smallest.")
      .strides(Strides::kAny);
}

[[maybe_unused]] static OutputShapes sorted_shape(const Context& block, DataType type) {
  const NDArray& x = INPUT_VARIABLE(0);
  normalize_axis(INT_ARG("axis"), x.rank());
  return {{type, x.shape()}};
}

[[maybe_unused]] static void run_sort(const Context& block, const NDArray* values, const NDArray* positions) {
  const NDArray& x = INPUT_VARIABLE(0);
  if (x.size() == 0) return;
  helpers::sort(x, block.axis_arg("axis", x.rank()), B_ARG("descending"), values, positions);
}

#if NOT_EXCLUDED(OP_sort)
DECLARE_TYPES(sort) {
  declare_sort(op.summary("Sorts along an axis. Equal elements keep their order, in both directions."));
  op.output("out", "The shape and type of x. Every element keeps its bits.");
}

DECLARE_SHAPE_FN(sort) {
  return sorted_shape(block, INPUT_VARIABLE(0).dtype());
}

CUSTOM_OP_IMPL(sort, 1, 1, false, 0, 0) {
  run_sort(block, &OUTPUT_VARIABLE(0), nullptr);
}
#endif

#if NOT_EXCLUDED(OP_argsort)
DECLARE_TYPES(argsort) {
  declare_sort(op.summary(
      "The positions that would sort along an axis. Equal elements keep their order, in both directions."));
  op.output("indices", "Positions along the axis, as int64, in the shape of x.");
}

DECLARE_SHAPE_FN(argsort) {
  return sorted_shape(block, DataType::kInt64);
}

CUSTOM_OP_IMPL(argsort, 1, 1, false, 0, 0) {
  run_sort(block, nullptr, &OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
