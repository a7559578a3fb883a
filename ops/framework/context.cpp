#include <algorithm>

#include "array/shape_math.h"
#include "ops/framework/definition.h"
#include "runtime/device.h"

namespace tadpole {

void Context::fail_missing(ParameterKind kind, size_t index) const {
  const std::vector<Parameter>& declared = op_.parameters(kind);
  if (index < declared.size()) {
    fail(ErrorCode::kInvalidArgument, detail::noun_for(kind), " '", declared[index].name, "' is missing");
  }
  fail(ErrorCode::kInternal, "the op uses ", detail::noun_for(kind), " ", index,
       ", which it does not declare");
}

const NDArray& Context::input_values(size_t index) const {
  const NDArray& array = input(index);
  if (call_.values_read != nullptr) *call_.values_read |= detail::values_read_bit(index);
  if (!array.has_values()) {
    fail(ErrorCode::kNeedsValues, "the result's shape depends on the values of input '",
         op_.input_name(index), "', which has no data");
  }
  return array;
}

size_t Context::position_of(ParameterKind kind, Key key) const {
  if (key.name == nullptr) return key.index;
  const std::vector<Parameter>& declared = op_.parameters(kind);
  const std::string_view name = key.name;  // Views compare their lengths first, which rules most names out.
  for (size_t index = 0; index < declared.size(); ++index) {
    if (declared[index].name == name) return index;
  }
  fail(ErrorCode::kInternal, "the op uses ", detail::noun_for(kind), " '", key.name,
       "', which it does not declare");
}

const ArgumentValue& Context::default_of(ParameterKind kind, size_t index) const {
  const std::vector<Parameter>& declared = op_.parameters(kind);
  if (index >= declared.size() || declared[index].presence != Presence::kDefaulted) fail_missing(kind, index);
  return declared[index].default_value;
}

bool Context::has_arg(ParameterKind kind, Key key) const {
  return position_of(kind, key) < call_.count(kind);
}

int64_t Context::int_arg(Key key) const {
  const size_t index = position_of(ParameterKind::kInt, key);
  return index < call_.ints.size() ? call_.ints[index]
                                   : std::get<int64_t>(default_of(ParameterKind::kInt, index));
}

double Context::float_arg(Key key) const {
  const size_t index = position_of(ParameterKind::kFloat, key);
  return index < call_.floats.size() ? call_.floats[index]
                                     : std::get<double>(default_of(ParameterKind::kFloat, index));
}

bool Context::bool_arg(Key key) const {
  const size_t index = position_of(ParameterKind::kBool, key);
  return index < call_.bools.size() ? call_.bools[index] != 0
                                    : std::get<bool>(default_of(ParameterKind::kBool, index));
}

DataType Context::type_arg(Key key) const {
  const size_t index = position_of(ParameterKind::kType, key);
  return index < call_.types.size() ? call_.types[index]
                                    : std::get<DataType>(default_of(ParameterKind::kType, index));
}

std::span<const int64_t> Context::int_list(Key key) const {
  const size_t index = position_of(ParameterKind::kInt, key);
  const detail::Arity& arity = op_.arity(ParameterKind::kInt);
  if (index < arity.single || index >= arity.single + arity.lists) {
    fail(ErrorCode::kInternal, "the op uses integer argument ", index, " as a list, which it is not");
  }
  if (call_.ints.size() <= arity.single) return {};
  const size_t length = (call_.ints.size() - arity.single) / arity.lists;
  return call_.ints.subspan(arity.single + (index - arity.single) * length, length);
}

void* Context::stream() const {
  return thread_state().stream;
}

int Context::axis_arg(Key key, int rank) const {
  const int64_t axis = int_arg(key);
  if (rank == 0 && (axis == 0 || axis == -1)) return 0;
  return normalize_axis(axis, rank, key.name != nullptr ? key.name : "axis");
}

}  // namespace tadpole
