#include "ops/framework/named_arguments.h"

#include "array/type_error.h"

#include <algorithm>

namespace tadpole::detail {
namespace {

using enum ParameterKind;

constexpr std::array kArgumentKinds = {kInt, kFloat, kBool, kType};

const ArgumentValue* find_value(const Arguments& arguments, const std::string& name) {
  const auto found = std::ranges::find(arguments, name, &Arguments::value_type::first);
  return found != arguments.end() ? &found->second : nullptr;
}

void require_declared_once(const OpDefinition& op, const Arguments& arguments) {
  for (const auto& [name, value] : arguments) {
    if (find_value(arguments, name) != &value) {
      fail(ErrorCode::kInvalidArgument, "argument '", printable(name), "' is given twice");
    }
    const std::string& wanted = name;
    if (std::ranges::any_of(kArgumentKinds, [&](ParameterKind kind) {
          return std::ranges::count(op.parameters(kind), wanted, &Parameter::name) != 0;
        })) {
      continue;
    }
    std::vector<Parameter> declared;
    for (const ParameterKind kind : kArgumentKinds) {
      declared.insert(declared.end(), op.parameters(kind).begin(), op.parameters(kind).end());
    }
    fail(ErrorCode::kInvalidArgument, "unknown argument '", printable(name), "'; expected ",
         declared.empty() ? "none" : join_names(declared));
  }
}

template <typename T>
T value_as(const Parameter& parameter, const ArgumentValue& value) {
  if (const T* exact = std::get_if<T>(&value)) return *exact;
  if constexpr (std::is_same_v<T, double>) {
    constexpr int64_t kLargestExact = int64_t{1} << 53;
    const int64_t* whole = std::get_if<int64_t>(&value);
    if (whole != nullptr && *whole >= -kLargestExact && *whole <= kLargestExact)
      return static_cast<double>(*whole);
  }
  constexpr std::array kNouns = {"an integer", "a float", "a bool", "a type", "a list of integers"};
  fail_type("argument '", parameter.name, "' is ", kNouns[value.index()], "; expected ",
            kNouns[ArgumentValue(T{}).index()]);
}

/// Fills in defaults up to the last argument given, and leaves the rest off.
template <typename T, typename Stored>
void fill_list(const std::vector<Parameter>& declared, const Arguments& arguments,
               FunctionRef<bool(const Parameter&)> is_overridden, std::vector<Stored>& list) {
  auto end = declared.end();
  while (end != declared.begin() && end[-1].presence != Presence::kRequired &&
         find_value(arguments, end[-1].name) == nullptr) {
    --end;
  }
  for (auto parameter = declared.begin(); parameter != end && parameter->presence != Presence::kList;
       ++parameter) {
    const ArgumentValue* value = find_value(arguments, parameter->name);
    if (value == nullptr && parameter->presence != Presence::kDefaulted) {
      if (parameter->presence == Presence::kRequired || !is_overridden(*parameter))
        fail(ErrorCode::kInvalidArgument, "argument '", parameter->name, "' is missing");
      list.emplace_back();
      continue;
    }
    list.push_back(value_as<T>(*parameter, value != nullptr ? *value : parameter->default_value));
  }
}

void append_int_lists(std::span<const Parameter> lists, const Arguments& arguments,
                      std::vector<int64_t>& ints) {
  size_t length = 0;
  for (const Parameter& list : lists) {
    const ArgumentValue* value = find_value(arguments, list.name);
    const auto items =
        value != nullptr ? value_as<std::vector<int64_t>>(list, *value) : std::vector<int64_t>();
    if (&list == lists.data()) length = items.size();
    if (items.size() != length) {
      fail(ErrorCode::kInvalidArgument, "argument '", list.name, "' has ", items.size(), " values, but '",
           lists[0].name, "' has ", length);
    }
    ints.insert(ints.end(), items.begin(), items.end());
  }
}

}  // namespace

ArgumentLists::ArgumentLists(const OpDefinition& op, const Arguments& arguments,
                             FunctionRef<bool(size_t)> has_input) {
  const auto is_overridden = [&](const Parameter& argument) {
    const std::vector<Parameter>& inputs = op.parameters(kInput);
    const auto namesake = std::ranges::find(inputs, argument.name, &Parameter::name);
    return namesake != inputs.end() && has_input(static_cast<size_t>(namesake - inputs.begin()));
  };
  require_declared_once(op, arguments);
  fill_list<int64_t>(op.parameters(kInt), arguments, is_overridden, ints);
  append_int_lists(std::span(op.parameters(kInt)).subspan(op.arity(kInt).single), arguments, ints);
  fill_list<double>(op.parameters(kFloat), arguments, is_overridden, floats);
  fill_list<bool>(op.parameters(kBool), arguments, is_overridden, bools);
  fill_list<DataType>(op.parameters(kType), arguments, is_overridden, types);
}

}  // namespace tadpole::detail
