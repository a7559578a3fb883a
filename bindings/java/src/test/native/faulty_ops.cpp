// A user's op that fails in each way that C++ can.
#include <tadpole/op_boilerplate.h>

#include <new>
#include <vector>

void throw_from_a_third_party();

DECLARE_TYPES(faulty) {
  op.summary("Throws.")
      .input("x", ALL_TYPES, "Unused.")
      .choice_arg("fault", "Fault",
                  {"standard", "memory", "number", "third_party", "requirement", "wordless"},
                  "What to throw.")
      .output("out", "Never written.");
}

DECLARE_SHAPE_FN(faulty) {
  return {{INPUT_VARIABLE(0).dtype(), INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(faulty, 1, 1, false, 0, 0) {
  std::vector<int> unwound(1);
  const int64_t fault = INT_ARG("fault");
  if (fault == 0) unwound.at(static_cast<size_t>(INPUT_VARIABLE(0).size())) = 1;
  if (fault == 1) throw std::bad_alloc();
  if (fault == 2) throw 7;
  REQUIRE_TRUE(fault != 5, "");
  REQUIRE_TRUE(fault == 3, "x has shape ", INPUT_VARIABLE(0).shape());
  throw_from_a_third_party();
}

DECLARE_TYPES(identity) {
  op.summary("Takes a built-in op's name.").input("x", ALL_TYPES, "Unused.").output("out", "Never written.");
}

DECLARE_SHAPE_FN(identity) {
  return {{INPUT_VARIABLE(0).dtype(), INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(identity, 1, 1, false, 0, 0) {
  REQUIRE_TRUE(INPUT_VARIABLE(0).size() == 0, "this is the user's identity");
}
