// An op with optional inputs, which does not allow them to be skipped.
#include "tadpole/op_boilerplate.h"

DECLARE_TYPES(given) {
  op.summary("Counts its inputs.")
      .optional_input("first", ALL_TYPES, "Anything.")
      .optional_input("second", ALL_TYPES, "Anything.")
      .output("count", "A scalar.");
}

DECLARE_SHAPE_FN(given) {
  REQUIRE_TRUE(block.num_inputs() <= 2, "expected at most two inputs");
  return {{tadpole::DataType::kInt64, {}}};
}

CUSTOM_OP_IMPL(given, 0, 1, false, 0, 0) {
  *OUTPUT_VARIABLE(0).data<int64_t>() = static_cast<int64_t>(block.num_inputs());
}
