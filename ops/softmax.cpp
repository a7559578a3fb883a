#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

[[maybe_unused]] void declare_softmax(OpBuilder& op) {
  op.input("x", FLOAT_TYPES, "The logits. A row gives NaN if it has a NaN or +inf, or only -inf.")
      .int_arg("axis", -1, "The axis that the rows run along.")
      .output("out", "The shape and type of x.")
      .strides(Strides::kAny);
}

[[maybe_unused]] OutputShapes softmax_shape(const Context& block) {
  const NDArray& x = INPUT_VARIABLE(0);
  normalize_axis(INT_ARG("axis"), x.rank());
  return {{x.dtype(), x.shape()}};
}

[[maybe_unused]] void run_softmax(const Context& block, bool logarithm) {
  const NDArray& x = INPUT_VARIABLE(0);
  if (x.size() != 0) helpers::softmax(x, block.axis_arg("axis", x.rank()), logarithm, OUTPUT_VARIABLE(0));
}

}  // namespace

#if NOT_EXCLUDED(OP_softmax)
DECLARE_TYPES(softmax) {
  declare_softmax(op.summary("exp(x) over its sum along an axis, which turns logits into probabilities."));
}

DECLARE_SHAPE_FN(softmax) {
  return softmax_shape(block);
}

CUSTOM_OP_IMPL(softmax, 1, 1, true, 0, 0) {
  run_softmax(block, false);
}
#endif

#if NOT_EXCLUDED(OP_log_softmax)
DECLARE_TYPES(log_softmax) {
  declare_softmax(
      op.summary("The logarithm of softmax, which stays finite where the probability underflows."));
}

DECLARE_SHAPE_FN(log_softmax) {
  return softmax_shape(block);
}

CUSTOM_OP_IMPL(log_softmax, 1, 1, true, 0, 0) {
  run_softmax(block, true);
}
#endif

}  // namespace tadpole::ops
