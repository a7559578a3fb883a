// A user's op whose names and help text are awkward in Python, and one that takes a setting.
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
  static_cast<void>(block);
  return {{tadpole::DataType::kInt64, {2}}, {tadpole::DataType::kFloat64, {1}}};
}

CUSTOM_OP_IMPL(lambda, 1, 2, false, 0, 0) {
  std::ranges::copy(std::initializer_list<int64_t>{INT_ARG("out"), INPUT_VARIABLE(0).size()},
                    OUTPUT_VARIABLE(0).data<int64_t>());
  *OUTPUT_VARIABLE(1).data<double>() = T_ARG("lower-bound");
}

DECLARE_TYPES(echo_setting) {
  op.summary("Shows the type that a setting takes.")
      .input("logits", FLOAT_TYPES, "Unused.")
      .input("temperature", FLOAT_TYPES, "A setting.")
      .output("out", "The setting.");
}

DECLARE_SHAPE_FN(echo_setting) {
  return {{INPUT_VARIABLE(1).dtype(), INPUT_VARIABLE(1).shape()}};
}

CUSTOM_OP_IMPL(echo_setting, 2, 1, false, 0, 0) {
  const tadpole::NDArray& setting = INPUT_VARIABLE(1);
  std::copy_n(setting.bytes(), setting.size() * setting.item_size(), OUTPUT_VARIABLE(0).bytes());
}
