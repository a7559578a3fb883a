#include <cstddef>
#include <forward_list>
#include <optional>

#include "bindings/c/arguments.h"
#include "bindings/c/call.h"
#include "bindings/c/op_handle.h"
#include "bindings/c/tensors.h"
#include "ops/framework/execution.h"
#include "ops/framework/named_arguments.h"
#include "ops/framework/named_inputs.h"

namespace tadpole::c_api {
namespace {

using detail::Execution;
using detail::OpDefinition;

/// A call's inputs or outputs as NDArrays. Only a long list of inputs allocates.
template <ParameterKind Kind, size_t Capacity>
class Operands {
 public:
  explicit Operands(const OpDefinition& op) : op_(op) {}

  void add(const DLTensor& tensor) {
    try {
      if (addresses_.size() == Capacity) return add_further(tensor);
      addresses_.push_back(&arrays_.push_result([&] { return from_dlpack(tensor); }));
    } catch (...) {
      rethrow_naming_next();
    }
  }

  [[gnu::flatten]] void add_all(const DLTensor* tensors, size_t count, const char* name) {
    detail::require_count(op_, Kind, count);
    for (const DLTensor& tensor : list_of(tensors, count, name)) add(tensor);
  }

  void add_by_name(const DLTensor* tensors, size_t count, const char* const* names) {
    // Names cannot make up for too many, and a wrong count must not be followed through the names.
    if (count > op_.arity(Kind).single) detail::require_count(op_, Kind, count);
    const std::span<const DLTensor> given = list_of(tensors, count, "inputs");
    std::vector<std::string_view> named;
    for (const char* name : std::span(names, count)) {
      if (name != nullptr || !named.empty())
        named.emplace_back(non_null(name, "a name after the first in input_names"));
    }
    const auto sources = detail::arrange_inputs(op_, count - named.size(), named);
    detail::require_count(op_, Kind, sources.size());
    for (const std::optional<size_t> source : sources)
      source ? add(given[*source]) : addresses_.push_back(nullptr);
  }

  std::span<const NDArray* const> addresses() const {
    return all_addresses_.empty() ? std::span<const NDArray* const>(addresses_) : all_addresses_;
  }

 private:
  [[gnu::noinline]] void add_further(const DLTensor& tensor) {
    if (all_addresses_.empty()) all_addresses_.assign(addresses_.begin(), addresses_.end());
    all_addresses_.push_back(&further_arrays_.emplace_front(from_dlpack(tensor)));
  }

  [[noreturn, gnu::cold, gnu::noinline]] void rethrow_naming_next() const {
    const size_t index = addresses().size();
    const std::string name =
        Kind == ParameterKind::kInput ? op_.input_name(index) : op_.parameters(Kind)[index].name;
    detail::rethrow_prefixed(detail::join_text(detail::noun_for(Kind), " '", name, "'"));
  }

  const OpDefinition& op_;
  detail::InlineVector<NDArray, Capacity> arrays_;
  detail::InlineVector<const NDArray*, Capacity> addresses_;
  std::forward_list<NDArray> further_arrays_;
  std::vector<const NDArray*> all_addresses_;
};

using Outputs = Operands<ParameterKind::kOutput, detail::kMaxOutputs>;

/// Calls finish(definition, execution) once the call is checked and its shapes are known.
template <typename Finish>
tp_error* execute(const tp_op* op, const tp_call* call, Finish finish,
                  detail::AssumedCount* assumed = nullptr) {
  return guarded([&] {
    const OpDefinition& definition = definition_of(op);
    detail::naming_op(definition, [&] {
      require_call(call);
      Operands<ParameterKind::kInput, detail::kMaxInputs> inputs(definition);
      if (const char* const* names = input_names_of(call)) {
        inputs.add_by_name(call->inputs, call->num_inputs, names);
      } else {
        inputs.add_all(call->inputs, call->num_inputs, "inputs");
      }
      // Guards `types`. A required one that is not listed may still come by name.
      if (call->num_dargs != 0) detail::require_count(definition, ParameterKind::kType, call->num_dargs);
      detail::InlineVector<DataType, kMaxRank> types;
      for (const DLDataType type : list_of(call->dargs, call->num_dargs, "dargs"))
        types.push_back(from_dlpack(type));

      detail::Call checked{inputs.addresses(), list_of(call->iargs, call->num_iargs, "iargs"),
                           list_of(call->targs, call->num_targs, "targs"),
                           list_of(call->bargs, call->num_bargs, "bargs"), types};
      std::optional<detail::ArgumentLists> named;
      if (const size_t count = named_argument_count(call); count != 0) {
        if (has_listed_arguments(call)) {
          fail(ErrorCode::kInvalidArgument, "arguments came both by name and in lists; expected only one");
        }
        checked = named.emplace(definition, arguments_of(call->arguments, count), inputs.addresses())
                      .call(inputs.addresses());
      }
      const detail::StreamChoice stream = stream_of(call);
      checked.stream = &stream;
      checked.keeps_layout = keeps_layout(call);
      checked.assumed_count = assumed;
      Execution execution(definition, checked);
      finish(definition, execution);
    });
  });
}

tp_error* infer(const tp_op* op, const tp_call* call, detail::AssumedCount* assumed, tp_result** result) {
  if (result != nullptr) *result = nullptr;
  const auto give_placeholders = [&](const OpDefinition& /*definition*/, const Execution& execution) {
    non_null(result, "result");
    *result = make_result(execution.placeholders());
  };
  return execute(op, call, give_placeholders, assumed);
}

}  // namespace
}  // namespace tadpole::c_api

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

tp_error* tp_op_run(const tp_op* op, const tp_call* call, tp_result** result) {
  if (result != nullptr) *result = nullptr;
  return execute(op, call, [&](const OpDefinition& /*definition*/, Execution& execution) {
    non_null(result, "result");
    *result = make_result(execution.run());
  });
}

tp_error* tp_op_infer(const tp_op* op, const tp_call* call, tp_result** result) {
  return infer(op, call, nullptr, result);
}

tp_error* tp_op_infer_with_count(const tp_op* op, const tp_call* call, int64_t count, tp_result** result) {
  if (count < 0) {
    if (result != nullptr) *result = nullptr;
    return guarded([&] { fail(ErrorCode::kInvalidArgument, "count is ", count, "; expected 0 or more"); });
  }
  detail::AssumedCount assumed{count};
  return infer(op, call, &assumed, result);
}

tp_error* tp_op_run_into(const tp_op* op, const tp_call* call, const DLTensor* outputs, size_t num_outputs) {
  return execute(op, call, [&](const OpDefinition& definition, Execution& execution) {
    Outputs arrays(definition);
    arrays.add_all(outputs, num_outputs, "outputs");
    execution.run_into(arrays.addresses());
  });
}

tp_error* tp_op_run_with_allocator(const tp_op* op, const tp_call* call, tp_allocator allocator,
                                   void* context) {
  return execute(op, call, [&](const OpDefinition& definition, Execution& execution) {
    non_null(allocator, "allocator");
    execution.require_values();
    Outputs arrays(definition);
    for (size_t index = 0; index < execution.placeholders().size(); ++index) {
      const NDArray& expected = execution.placeholders()[index];
      NDArray editable = expected;  // the callback may rewrite its strides
      DLTensor tensor = to_dlpack(editable);
      if (const int32_t status = allocator(context, index, &tensor); status != 0) {
        fail(ErrorCode::kOutOfMemory, "the allocator returned ", status, " for output '",
             definition.parameters(ParameterKind::kOutput)[index].name, "', ", expected.dtype(), " ",
             expected.shape());
      }
      arrays.add(tensor);
    }
    execution.run_into(arrays.addresses());
  });
}
