// A user's op whose names and help text are awkward in Python.
#include <algorithm>
#include <limits>

#include "tadpole/op_boilerplate.h"

DECLARE_TYPES(lambda) {
  op.summary("Keeps \"\"\" and \\n as text.")
      .input("in", INTEGER_TYPES, "Only its size matters.")
      .int_arg("out", 7, "Not the buffer.")
      .float_arg("lower-bound", -std::numeric_limits<double>::infinity(), "Not an identifier.")
      .output("from", "out, and the size of in.")
      .output("_bound", "lower-bound.");
}

DECLARE_SHAPE_FN(lambda) {
  return {{tadpole::DataType::kInt64, {2}}, {tadpole::DataType::kFloat64, {1}}};
}

CUSTOM_OP_IMPL(lambda, 1, 2, false, 0, 0) {
  std::ranges::copy(std::initializer_list<int64_t>{INT_ARG("out"), INPUT_VARIABLE(0).size()},
                    OUTPUT_VARIABLE(0).data<int64_t>());
  *OUTPUT_VARIABLE(1).data<double>() = T_ARG("lower-bound");
}
