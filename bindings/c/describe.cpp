#include <cstddef>

#include "bindings/c/call.h"
#include "bindings/c/op_handle.h"
#include "bindings/c/tensors.h"
#include "ops/framework/registry.h"
#include "tadpole/number.h"
#include "tadpole/type_boilerplate.h"

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

namespace {

template <typename Enum>
constexpr bool has_numbers(std::initializer_list<std::pair<Enum, int>> pairs) {
  return std::ranges::all_of(pairs,
                             [](const auto& pair) { return static_cast<int>(pair.first) == pair.second; });
}

// The C constants pass for these enums.
static_assert(has_numbers<ParameterKind>({{ParameterKind::kInput, TP_PARAM_INPUT},
                                          {ParameterKind::kOutput, TP_PARAM_OUTPUT},
                                          {ParameterKind::kInt, TP_PARAM_IARG},
                                          {ParameterKind::kFloat, TP_PARAM_TARG},
                                          {ParameterKind::kBool, TP_PARAM_BARG},
                                          {ParameterKind::kType, TP_PARAM_DARG}}));
static_assert(has_numbers<Presence>({{Presence::kRequired, TP_PARAM_REQUIRED},
                                     {Presence::kDefaulted, TP_PARAM_DEFAULTED},
                                     {Presence::kOptional, TP_PARAM_OPTIONAL},
                                     {Presence::kList, TP_PARAM_LIST}}));

// tp_param as first released.
constexpr size_t kFirstParamSize = offsetof(tp_param, broadcasts) + sizeof(uint8_t);

bool is_kind(int32_t kind) {
  return kind >= TP_PARAM_INPUT && kind <= TP_PARAM_DARG;
}

const std::vector<Parameter>& parameters_of(const tp_op* op, int32_t kind) {
  if (!is_kind(kind)) {
    fail(ErrorCode::kInvalidArgument, "kind is ", kind, "; expected TP_PARAM_INPUT to TP_PARAM_DARG");
  }
  return definition_of(op).parameters(static_cast<ParameterKind>(kind));
}

template <typename T>
T default_as(const Parameter& parameter) {
  const T* value = std::get_if<T>(&parameter.default_value);
  return value != nullptr ? *value : T{};
}

}  // namespace

tp_error* tp_op_find(const char* name, const tp_op** op) {
  return guarded([&] {
    *non_null(op, "op") = nullptr;
    *op = handle_of(detail::lookup_op(std::string_view(non_null(name, "name"))));
  });
}

tp_error* tp_op_find_hash(uint64_t hash, const tp_op** op) {
  return guarded([&] {
    *non_null(op, "op") = nullptr;
    *op = handle_of(detail::lookup_op(hash));
  });
}

tp_error* tp_load_ops(const char* path) {
  return guarded([&] { load_ops(non_null(path, "path")); });
}

size_t tp_op_count() {
  size_t count = 0;
  while (detail::registered_op(count) != nullptr) ++count;
  return count;
}

const tp_op* tp_op_at(size_t index) {
  const detail::OpDefinition* op = detail::registered_op(index);
  return op != nullptr ? handle_of(*op) : nullptr;
}

const char* tp_op_name(const tp_op* op) {
  return op != nullptr ? definition_of(op).name.c_str() : "";
}

const char* tp_op_summary(const tp_op* op) {
  return op != nullptr ? definition_of(op).summary.c_str() : "";
}

uint64_t tp_op_hash(const tp_op* op) {
  return op != nullptr ? op_hash(definition_of(op).name) : 0;
}

const char* tp_op_synonym(const tp_op* op, size_t index) {
  return op != nullptr ? detail::synonym_of(definition_of(op), index) : nullptr;
}

size_t tp_op_param_count(const tp_op* op, int32_t kind) {
  return op != nullptr && is_kind(kind) ? parameters_of(op, kind).size() : 0;
}

tp_error* tp_op_param(const tp_op* op, int32_t kind, size_t index, tp_param* param) {
  return guarded([&] {
    const std::vector<Parameter>& parameters = parameters_of(op, kind);
    sized_struct(param, "param", "tp_param", kFirstParamSize);
    if (index >= parameters.size()) {
      fail(ErrorCode::kInvalidArgument, definition_of(op).name, ": index is ", index, ", but the op has ",
           parameters.size(), " ", detail::noun_for(static_cast<ParameterKind>(kind)), "s");
    }
    const Parameter& parameter = parameters[index];
    const DataType* type = std::get_if<DataType>(&parameter.default_value);
    param->name = parameter.name.c_str();
    param->help = parameter.help.c_str();
    param->presence = static_cast<int32_t>(parameter.presence);
    param->default_iarg = default_as<int64_t>(parameter);
    param->default_targ = default_as<double>(parameter);
    param->default_barg = default_as<bool>(parameter) ? 1 : 0;
    param->default_darg = type != nullptr ? to_dlpack(*type) : DLDataType{};
    param->types = kind == TP_PARAM_INPUT ? definition_of(op).input_types[index].c_str() : "";
    param->read_on_cpu = parameter.read_on_cpu ? 1 : 0;
    param->broadcasts = parameter.broadcasts ? 1 : 0;
    if (param->struct_size >= offsetof(tp_param, choice_type) + sizeof(param->choice_type))
      param->choice_type = parameter.choice_type.c_str();
    if (param->struct_size >= offsetof(tp_param, numbers_like) + sizeof(param->numbers_like))
      param->numbers_like = parameter.numbers_like.c_str();
  });
}

int32_t tp_op_accepts(const tp_op* op, size_t input, DLDataType type) {
  if (input >= tp_op_param_count(op, TP_PARAM_INPUT)) return 0;
  for (int number = 0; number < kDataTypeCount; ++number) {
    const auto known = static_cast<DataType>(number);
    const DLDataType described = to_dlpack(known);
    if (described.code == type.code && described.bits == type.bits && described.lanes == type.lanes)
      return is_built(known) && parameters_of(op, TP_PARAM_INPUT)[input].types.contains(known) ? 1 : 0;
  }
  return 0;
}

const char* tp_op_choice(const tp_op* op, size_t iarg, int64_t value) {
  if (iarg >= tp_op_param_count(op, TP_PARAM_IARG)) return nullptr;
  const std::vector<std::string>& words = parameters_of(op, TP_PARAM_IARG)[iarg].choices;
  return value >= 0 && value < std::ssize(words) ? words[static_cast<size_t>(value)].c_str() : nullptr;
}

tp_error* tp_number_type(int32_t kind, DLDataType beside, DLDataType* type) {
  return guarded([&] {
    if (kind != TP_ARGUMENT_BOOL && kind != TP_ARGUMENT_INT && kind != TP_ARGUMENT_FLOAT) {
      fail(ErrorCode::kInvalidArgument, "kind is ", kind,
           "; expected TP_ARGUMENT_BOOL, TP_ARGUMENT_INT or TP_ARGUMENT_FLOAT");
    }
    const NumberKind number = kind == TP_ARGUMENT_BOOL  ? NumberKind::kBool
                              : kind == TP_ARGUMENT_INT ? NumberKind::kInteger
                                                        : NumberKind::kFloat;
    *non_null(type, "type") = to_dlpack(number_type(number, from_dlpack(beside)));
  });
}
