#include "helpers/dispatch.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_concat)
DECLARE_TYPES(concat) {
  op.summary("Joins arrays end to end along one axis.")
      .input_list("inputs", ALL_TYPES,
                  "They have one rank, of 1 or more, and one length on every other axis.")
      .int_arg("axis", 0, "The axis to join along.")
      .output("out", "The inputs in order, in the type that they all promote to.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(concat) {
  const NDArray& first = INPUT_VARIABLE(0);
  REQUIRE_TRUE(first.rank() > 0, "inputs[0] is a scalar; expected at least one axis");
  const int axis = block.axis_arg("axis", first.rank());
  int64_t length = 0;
  DataType type = first.dtype();
  for (size_t n = 0; n < block.num_inputs(); ++n) {
    const NDArray& input = INPUT_VARIABLE(n);
    Shape expected = first.shape();
    if (input.rank() == first.rank()) expected[axis] = input.shape()[axis];
    REQUIRE_TRUE(input.shape() == expected, "inputs[", n, "] has shape ", input.shape(),
                 "; expected that of inputs[0], ", first.shape(), ", on every axis but ", axis);
    REQUIRE_TRUE(!__builtin_add_overflow(length, expected[axis], &length), "the length of axis ", axis,
                 " overflows");
    // Floats go first, because uint64 and a signed type can meet only in one.
    if (is_float(input.dtype())) type = promote_types(type, input.dtype());
  }
  for (size_t n = 0; n < block.num_inputs(); ++n) type = promote_types(type, INPUT_VARIABLE(n).dtype());
  Shape shape = first.shape();
  shape[axis] = length;
  return {{type, shape}};
}

CUSTOM_OP_IMPL(concat, -1, 1, false, 0, 0) {
  const NDArray& out = OUTPUT_VARIABLE(0);
  const int axis = block.axis_arg("axis", out.rank());
  int64_t start = 0;
  for (size_t n = 0; n < block.num_inputs(); ++n) {
    const int64_t length = INPUT_VARIABLE(n).shape()[axis];
    helpers::copy(INPUT_VARIABLE(n), out.slice(axis, start, length));
    start += length;
  }
}
#endif

}  // namespace tadpole::ops
