#include "bindings/c/arguments.h"

#include "bindings/c/call.h"
#include "bindings/c/tensors.h"

namespace tadpole::c_api {
namespace {

ArgumentValue value_of(const tp_argument& argument) {
  switch (argument.kind) {
    case TP_ARGUMENT_INT:
      return argument.iarg;
    case TP_ARGUMENT_FLOAT:
      return argument.targ;
    case TP_ARGUMENT_BOOL:
      return argument.barg != 0;
    case TP_ARGUMENT_TYPE:
      return from_dlpack(argument.darg);
    case TP_ARGUMENT_LIST: {
      const std::span<const int64_t> list = list_of(argument.list, argument.list_length, "list");
      return std::vector<int64_t>(list.begin(), list.end());
    }
    default:
      fail(ErrorCode::kInvalidArgument, "kind is ", argument.kind,
           "; expected TP_ARGUMENT_INT to TP_ARGUMENT_LIST");
  }
}

}  // namespace

Arguments arguments_of(const tp_argument* arguments, size_t count) {
  Arguments named;
  for (const tp_argument& argument : list_of(arguments, count, "arguments")) {
    naming("argument", argument.name, [&] { named.emplace_back(argument.name, value_of(argument)); });
  }
  return named;
}

}  // namespace tadpole::c_api
