#include "tadpole/op.h"

#include "ops/framework/execution.h"
#include "ops/framework/named_arguments.h"
#include "ops/framework/named_inputs.h"
#include "ops/framework/registry.h"

namespace tadpole {
namespace {

std::vector<const NDArray*> addresses_of(const std::vector<NDArray>& arrays) {
  std::vector<const NDArray*> addresses;
  addresses.reserve(arrays.size());
  for (const NDArray& array : arrays) addresses.push_back(&array);
  return addresses;
}

std::vector<const NDArray*> addresses_of(const detail::OpDefinition& op, const std::vector<NDArray>& inputs,
                                         const NamedInputs& named) {
  if (named.empty()) return addresses_of(inputs);
  std::vector<std::string_view> names;
  for (const auto& [name, array] : named) names.emplace_back(name);
  std::vector<const NDArray*> addresses;
  for (const std::optional<size_t> source : detail::arrange_inputs(op, inputs.size(), names)) {
    addresses.push_back(!source                   ? nullptr
                        : *source < inputs.size() ? &inputs[*source]
                                                  : &named[*source - inputs.size()].second);
  }
  return addresses;
}

std::vector<NDArray> to_vector(const detail::OutputArrays& arrays) {
  return {arrays.begin(), arrays.end()};
}

template <typename Finish>
auto execute(const detail::OpDefinition& op, const std::vector<NDArray>& inputs, const Arguments& arguments,
             const NamedInputs& named, Finish finish, bool keeps_layout = false) {
  return detail::naming_op(op, [&] {
    const std::vector<const NDArray*> addresses = addresses_of(op, inputs, named);
    const detail::ArgumentLists lists(op, arguments, std::span(addresses));
    detail::Call call = lists.call(addresses);
    call.keeps_layout = keeps_layout;
    detail::Execution execution(op, call);
    return finish(execution);
  });
}

constexpr auto kRunIntoNew = [](detail::Execution& execution) { return to_vector(execution.run()); };

}  // namespace

const std::string& Op::name() const {
  return definition_->name;
}

const std::string& Op::summary() const {
  return definition_->summary;
}

uint64_t Op::hash() const {
  return op_hash(name());
}

std::vector<std::string> Op::synonyms() const {
  std::vector<std::string> names;
  while (const char* name = detail::synonym_of(*definition_, names.size())) names.emplace_back(name);
  return names;
}

const std::vector<Parameter>& Op::parameters(ParameterKind kind) const {
  return definition_->parameters(kind);
}

std::vector<NDArray> Op::run(const std::vector<NDArray>& inputs, const Arguments& arguments,
                             const NamedInputs& named) const {
  return execute(*definition_, inputs, arguments, named, kRunIntoNew);
}

std::vector<NDArray> Op::run_keeping_layout(const std::vector<NDArray>& inputs, const Arguments& arguments,
                                            const NamedInputs& named) const {
  return execute(*definition_, inputs, arguments, named, kRunIntoNew, /*keeps_layout=*/true);
}

void Op::run_into(const std::vector<NDArray>& inputs, const std::vector<NDArray>& outputs,
                  const Arguments& arguments, const NamedInputs& named) const {
  execute(*definition_, inputs, arguments, named,
          [&](auto& execution) { execution.run_into(addresses_of(outputs)); });
}

std::vector<NDArray> Op::infer(const std::vector<NDArray>& inputs, const Arguments& arguments,
                               const NamedInputs& named) const {
  return execute(*definition_, inputs, arguments, named,
                 [](auto& execution) { return to_vector(execution.placeholders()); });
}

std::vector<NDArray> Op::run(const std::vector<NDArray>& inputs, const Arguments& arguments) const {
  return run(inputs, arguments, {});
}

void Op::run_into(const std::vector<NDArray>& inputs, const std::vector<NDArray>& outputs,
                  const Arguments& arguments) const {
  run_into(inputs, outputs, arguments, {});
}

std::vector<NDArray> Op::infer(const std::vector<NDArray>& inputs, const Arguments& arguments) const {
  return infer(inputs, arguments, {});
}

Op find_op(std::string_view name) {
  return Op(detail::lookup_op(name));
}

Op find_op(uint64_t hash) {
  return Op(detail::lookup_op(hash));
}

std::vector<Op> all_ops() {
  std::vector<Op> ops;
  for (const detail::OpDefinition* definition : detail::registered_ops()) ops.emplace_back(*definition);
  return ops;
}

}  // namespace tadpole
