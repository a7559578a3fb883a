#include "tadpole/typed_call.h"

#include <bit>

#include "ops/framework/execution.h"
#include "ops/framework/named_arguments.h"
#include "ops/framework/registry.h"

namespace tadpole::detail {
namespace {

/// An argument that is left out may come before a default, but not before any other value.
bool is_default(const OpDefinition& op, const char* name, const ArgumentValue& value) {
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) return list->empty();
  for (const std::vector<Parameter>& parameters : op.parameter_lists) {
    for (const Parameter& parameter : parameters) {
      if (parameter.presence != Presence::kDefaulted || parameter.name != name) continue;
      const auto* number = std::get_if<double>(&value);
      const auto* usual = std::get_if<double>(&parameter.default_value);
      if (number == nullptr || usual == nullptr) return value == parameter.default_value;
      return std::bit_cast<uint64_t>(*number) == std::bit_cast<uint64_t>(*usual);  // -0.0 is not 0.0
    }
  }
  return false;
}

OutputArrays run(const OpDefinition& op, const Call& call) {
  Execution execution(op, call);
  execution.require_values();
  const std::optional<NDArray> view = execution.view();
  return view ? OutputArrays{*view} : execution.run();
}

OutputArrays run(const TypedCall& call) {
  const OpDefinition& op = lookup_built_in_op(call.op);
  return naming_op(op, [&] {
    std::span<const NDArray* const> inputs = call.inputs;
    std::vector<const NDArray*> with_list;
    if (!call.input_list.empty()) {
      with_list = call.inputs;
      for (const NDArray& input : call.input_list) with_list.push_back(&input);
      inputs = with_list;
    }
    if (std::empty(call.named)) {
      const std::span<const int64_t> ints = call.ints;
      return run(op, {inputs, ints.empty() ? call.int_list : ints, call.floats, call.bools, call.types});
    }
    Arguments arguments;
    for (const auto& [name, value] : call.named) {
      if (value && !is_default(op, name, *value)) arguments.emplace_back(name, *value);
    }
    return run(op, ArgumentLists(op, arguments, inputs).call(inputs));
  });
}

}  // namespace

NDArray run_typed(const TypedCall& call) {
  return run(call)[0];
}

void run_typed(const TypedCall& call, std::initializer_list<NDArray*> outputs) {
  const OutputArrays results = run(call);
  for (size_t n = 0; n < std::min(outputs.size(), results.size()); ++n) *outputs.begin()[n] = results[n];
}

NDArray number_beside(std::string_view op, PlainNumber number, const NDArray& tensor) {
  return naming_op(lookup_built_in_op(op), [&] { return number.beside(tensor); });
}

NDArray as_array(const Paddings& paddings) {
  NDArray array = NDArray::empty(DataType::kInt64, {std::ssize(paddings), 2});
  auto* next = array.data<int64_t>();
  for (const auto& [before, after] : paddings) {
    *next++ = before;
    *next++ = after;
  }
  return array;
}

NDArray as_array(const Shape& list) {
  return NDArray::wrap(const_cast<int64_t*>(list.data()), DataType::kInt64, {list.rank()});
}

}  // namespace tadpole::detail
