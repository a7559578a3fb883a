#include "conformance/declarations.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "conformance/placed_case.h"

namespace conformance {

const std::vector<const tp_op*>& built_in_ops() {
  static const std::vector<const tp_op*> all = [] {
    std::vector<const tp_op*> ops;
    for (size_t index = 0; index < tp_op_count(); ++index) {
      if (!std::string_view(tp_op_name(tp_op_at(index))).starts_with("test_")) ops.push_back(tp_op_at(index));
    }
    return ops;
  }();
  return all;
}

std::vector<std::string> ops_missing_from(const std::set<const tp_op*>& seen) {
  std::vector<std::string> missing;
  for (const tp_op* op : built_in_ops()) {
    if (!seen.contains(op)) missing.emplace_back(tp_op_name(op));
  }
  return missing;
}

const tp_op* op_named(const std::string& name) {
  const tp_op* op = nullptr;
  check_status(tp_op_find(name.c_str(), &op), name, {});
  return op;
}

std::vector<tp_param> parameters_of(const tp_op* op, int32_t kind) {
  std::vector<tp_param> parameters(tp_op_param_count(op, kind));
  for (size_t index = 0; index < parameters.size(); ++index) {
    parameters[index].struct_size = sizeof(tp_param);
    check_status(tp_op_param(op, kind, index, &parameters[index]), tp_op_name(op), {});
  }
  return parameters;
}

std::vector<size_t> input_positions(const Case& test) {
  const std::vector<tp_param> declared = parameters_of(op_named(test.op), TP_PARAM_INPUT);
  std::vector<size_t> positions;
  size_t next = 0;
  for (const Input& input : test.inputs) {
    while (!input.name.empty() && input.name != declared.at(next).name) ++next;
    positions.push_back(next++);
  }
  return positions;
}

std::vector<tp_argument> named_arguments(const tp_op* op, const tp_call& call) {
  std::vector<tp_argument> arguments;
  const std::array counts{call.num_iargs, call.num_targs, call.num_bargs, call.num_dargs};
  for (int32_t kind = TP_ARGUMENT_INT; kind <= TP_ARGUMENT_TYPE; ++kind) {
    const std::vector<tp_param> declared = parameters_of(op, TP_PARAM_IARG + kind);
    size_t next = 0;
    for (size_t index = 0; index < declared.size() && next < counts[kind]; ++index) {
      const bool is_list = declared[index].presence == TP_PARAM_LIST;
      tp_argument& argument = arguments.emplace_back();
      argument.name = declared[index].name;
      argument.kind = is_list ? TP_ARGUMENT_LIST : kind;
      if (kind == TP_ARGUMENT_INT) argument.iarg = *(argument.list = &call.iargs[next]);
      if (kind == TP_ARGUMENT_FLOAT) argument.targ = call.targs[next];
      if (kind == TP_ARGUMENT_BOOL) argument.barg = call.bargs[next];
      if (kind == TP_ARGUMENT_TYPE) argument.darg = call.dargs[next];
      argument.list_length = is_list ? (counts[kind] - next) / (declared.size() - index) : 1;
      next += argument.list_length;
    }
  }
  return arguments;
}

}  // namespace conformance
