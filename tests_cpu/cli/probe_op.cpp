// An op with every kind of argument and two outputs. It returns its arguments.
#include <algorithm>

#include "tadpole/op_boilerplate.h"

using tadpole::DataType;
using tadpole::ParameterKind;
using tadpole::Presence;

DECLARE_TYPES(probe) {
  op.summary("Returns its arguments.")
      .input("indices", INTEGER_TYPES, "Only its type matters.")
      .arg(ParameterKind::kInt, "begin", Presence::kList, "Integers.")
      .float_arg("scale", 0.5, "A float.")
      .bool_arg("keep_dims", false, "A flag.")
      .type_arg("type", DataType::kFloat32, "A type.")
      .output("integers", "begin.")
      .output("others", "scale, keep_dims, and the sizes of type and of an index.");
}

DECLARE_SHAPE_FN(probe) {
  return {{DataType::kInt64, {std::ssize(block.int_list("begin"))}}, {DataType::kFloat64, {4}}};
}

CUSTOM_OP_IMPL(probe, 1, 2, false, 0, 0) {
  std::ranges::copy(block.int_list("begin"), OUTPUT_VARIABLE(0).data<int64_t>());
  const auto others = {T_ARG("scale"), B_ARG("keep_dims") ? 1.0 : 0.0,
                       static_cast<double>(size_of(D_ARG("type"))),
                       static_cast<double>(INPUT_VARIABLE(0).item_size())};
  std::ranges::copy(others, OUTPUT_VARIABLE(1).data<double>());
}
