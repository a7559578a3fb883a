// An op with every kind of parameter, whose outputs show what it was given.
#include <algorithm>
#include <cmath>

#include "tadpole/op_boilerplate.h"

using tadpole::DataType;
using tadpole::ParameterKind;
using tadpole::Presence;

DECLARE_TYPES(echo_all) {
  op.summary("Returns what it was given.")
      .input("x", ALL_TYPES, "An operand.")
      .broadcasts()
      .input("y", ALL_TYPES, "Another.")
      .broadcasts()
      .optional_input("mask", MASK_TYPES, "An optional input.")
      .optional_input("k", INTEGER_TYPES, "One with an argument's name.")
      .read_on_cpu()
      .arg(ParameterKind::kInt, "k", Presence::kOptional, "An argument without a default.")
      .choice_arg("metric", "EchoMetric", {"dot", "l2_squared"}, "A choice.")
      .arg(ParameterKind::kInt, "axes", Presence::kList, "A list.")
      .arg(ParameterKind::kFloat, "scale", Presence::kRequired, "A required argument.")
      .float_arg("floor", -HUGE_VAL, "A default that is no literal.")
      .float_arg("zero", 0, "A default that has a sign.")
      .bool_arg("flag", true, "A bool.")
      .type_arg("dtype", DataType::kBFloat16, "A type.")
      .output("numbers", "Whether mask and k are given, metric, the length of axes, and the floats and flag.")
      .output("typed", "Empty, in dtype.");
}

DECLARE_SHAPE_FN(echo_all) {
  return {{DataType::kFloat64, {8}}, {D_ARG("dtype"), {0}}};
}

CUSTOM_OP_IMPL(echo_all, 2, 2, false, 1, 0) {
  const auto number = [](auto value) { return static_cast<double>(value); };
  std::ranges::copy(
      std::initializer_list<double>{number(block.has_input(2)), number(block.has_input(3)),
                                    number(block.int_arg("metric")), number(block.int_list("axes").size()),
                                    T_ARG("scale"), T_ARG("floor"), std::copysign(1, T_ARG("zero")),
                                    number(B_ARG("flag"))},
      OUTPUT_VARIABLE(0).data<double>());
}
