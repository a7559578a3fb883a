#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_onehot)
static ExactScalar level(const Context& block, size_t input, const char* name, DataType dtype) {
  if (block.has_input(input)) return {INPUT_VARIABLE(input), dtype, name};
  return {T_ARG(name), dtype, name};
}

DECLARE_TYPES(onehot) {
  op.summary("Turns each index into a row that is `on` there and `off` elsewhere.")
      .input("indices", INTEGER_TYPES, "An index out of range gives a row that is all off.")
      .optional_input("depth", INTEGER_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .optional_input("on", ALL_TYPES,
                      "One element, which overrides the argument and sets the result's type.")
      .read_on_cpu()
      .optional_input("off", ALL_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .int_arg("axis", -1, "Where the new axis stands in the result.")
      .arg(ParameterKind::kInt, "depth", Presence::kOptional,
           "The new axis's length. Needed, here or as an input.")
      .float_arg("on", 1, "The value at each index.")
      .float_arg("off", 0, "The value elsewhere.")
      .bool_arg("wrap_negative", false, "Indices from -depth to -1 count from the end.")
      .type_arg("dtype", DataType::kFloat32, "The result's type.")
      .output("out", "The shape of indices, with the new axis.")
      .strides(Strides::kAnyOnInputs);
}

DECLARE_SHAPE_FN(onehot) {
  const NDArray& indices = INPUT_VARIABLE(0);
  REQUIRE_TRUE(indices.rank() < kMaxRank, "indices has rank ", indices.rank(), "; expected at most ",
               kMaxRank - 1);
  const int axis = block.axis_arg("axis", indices.rank() + 1);
  const int64_t depth = block.has_input(1) ? integer_value(block, 1, "depth") : INT_ARG("depth");
  REQUIRE_TRUE(depth >= 0, "depth is ", depth, "; expected 0 or more");
  if (block.has_input(2)) require_one_element(INPUT_VARIABLE(2), "on");
  if (block.has_input(3)) require_one_element(INPUT_VARIABLE(3), "off");
  const DataType dtype = block.has_input(2) ? INPUT_VARIABLE(2).dtype() : D_ARG("dtype");
  return {{dtype, splice(indices.shape(), axis, axis, {depth})}};
}

CUSTOM_OP_IMPL(onehot, 1, 1, false, 0, 0) {
  const NDArray& out = OUTPUT_VARIABLE(0);
  const ExactScalar on = level(block, 2, "on", out.dtype());
  const ExactScalar off = level(block, 3, "off", out.dtype());
  helpers::onehot(INPUT_VARIABLE(0), block.axis_arg("axis", out.rank()), on.array(), off.array(),
                  B_ARG("wrap_negative"), out, 0);
}
#endif

}  // namespace tadpole::ops
