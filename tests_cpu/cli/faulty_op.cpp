// An op that counts two inputs and declares one.
#include "tadpole/op_boilerplate.h"

DECLARE_TYPES(faulty) {
  op.summary("Cannot be loaded.").input("x", ALL_TYPES, "Anything.");
}

DECLARE_SHAPE_FN(faulty) {
  return {{INPUT_VARIABLE(0).dtype(), {}}};
}

CUSTOM_OP_IMPL(faulty, 2, 0, false, 0, 0) {
  REQUIRE_TRUE(block.num_inputs() == 2, "expected two inputs");
}
