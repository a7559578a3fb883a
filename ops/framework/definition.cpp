#include "ops/framework/definition.h"

#include <algorithm>

namespace tadpole {
namespace detail {
namespace {

bool is_argument(ParameterKind kind) {
  return kind >= ParameterKind::kInt;
}

void require_count(const OpDefinition& op, ParameterKind kind, int stated, size_t most) {
  const Arity& arity = op.arity(kind);
  if (kind == ParameterKind::kInput && arity.lists != 0) {
    if (stated != -1)
      fail(ErrorCode::kInvalidArgument, "CUSTOM_OP_IMPL counts ", stated,
           " inputs; with a list it must say -1");
  } else if (static_cast<size_t>(stated) != arity.required) {
    fail(ErrorCode::kInvalidArgument, "CUSTOM_OP_IMPL counts ", stated, " required ", noun_for(kind),
         "s, but DECLARE_TYPES names ", arity.required);
  }
  if (arity.single + arity.lists > most)
    fail(ErrorCode::kInvalidArgument, "it has more than ", most, " ", noun_for(kind), "s");
}

void require_unique_name(const OpDefinition& op, ParameterKind kind, const std::string& name) {
  for (size_t list = 0; list < kParameterKinds; ++list) {
    const auto other = static_cast<ParameterKind>(list);
    if (other != kind && !(is_argument(other) && is_argument(kind))) continue;
    if (std::ranges::count(op.parameters(other), name, &Parameter::name) != 0) {
      fail(ErrorCode::kInvalidArgument, "two parameters are named '", name, "'");
    }
  }
}

}  // namespace

OpDefinition define_op(const OpSignature& signature) {
  OpDefinition op{};
  op.signature = signature;
  op.name = signature.name;
  op.runs_on_cuda = signature.built_in;
  op.allows_skipped_inputs = signature.built_in;
  OpBuilder builder = op.builder();
  signature.declare(builder);
  require_count(op, ParameterKind::kInput, signature.required_inputs, kMaxInputs);
  require_count(op, ParameterKind::kOutput, signature.outputs, kMaxOutputs);
  require_count(op, ParameterKind::kFloat, signature.required_float_args, SIZE_MAX);
  require_count(op, ParameterKind::kInt, signature.required_int_args, SIZE_MAX);
  const std::vector<Parameter>& inputs = op.parameters(ParameterKind::kInput);
  for (const Parameter& input : inputs) {
    op.input_types.push_back(to_string(input.types));
    if (!input.numbers_like.empty() && std::ranges::count(inputs, input.numbers_like, &Parameter::name) == 0)
      fail(ErrorCode::kInvalidArgument, "numbers_like() names '", input.numbers_like, "', which is no input");
  }
  return op;
}

void declare_traits(OpBuilder& op, const OpTraits& traits) {
  OpDefinition::of(op).traits = traits;
}

const char* noun_for(ParameterKind kind) {
  constexpr std::array<const char*, kParameterKinds> kNouns = {
      "input", "output", "integer argument", "float argument", "bool argument", "type argument"};
  return kNouns[static_cast<size_t>(kind)];
}

std::string join_names(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters) text += (text.empty() ? "" : ", ") + parameter.name;
  return text;
}

std::string join_choices(const Parameter& parameter) {
  std::string text;
  for (size_t value = 0; value < parameter.choices.size(); ++value) {
    const char* separator = value == 0 ? "" : value + 1 < parameter.choices.size() ? ", " : " or ";
    text += join_text(separator, value, " (", parameter.choices[value], ")");
  }
  return text;
}

std::string OpDefinition::input_name(size_t index) const {
  const Parameter& declared = input(index);
  if (declared.presence != Presence::kList) return declared.name;
  return join_text(declared.name, "[", index - arity(ParameterKind::kInput).single, "]");
}

size_t Call::count(ParameterKind kind) const {
  const std::array<size_t, kParameterKinds> counts = {inputs.size(), 0,           ints.size(), floats.size(),
                                                      bools.size(),  types.size()};
  return counts[static_cast<size_t>(kind)];
}

}  // namespace detail

int64_t choice_value(const Parameter& parameter, std::string_view word) {
  const auto found = std::ranges::find(parameter.choices, word);
  if (found == parameter.choices.end()) {
    fail(ErrorCode::kInvalidArgument, parameter.name, " is '", detail::printable(word), "'; expected ",
         parameter.choices.empty() ? "no word" : detail::join_choices(parameter));
  }
  return found - parameter.choices.begin();
}

OpBuilder& OpBuilder::add(ParameterKind kind, Parameter parameter) {
  detail::require_unique_name(definition_, kind, parameter.name);
  detail::Arity& arity = definition_.arities[static_cast<size_t>(kind)];
  if (parameter.presence == Presence::kList) {
    if (kind != ParameterKind::kInt && kind != ParameterKind::kInput) {
      fail(ErrorCode::kInvalidArgument, "'", parameter.name,
           "' is a list, which only integer arguments and inputs can be");
    }
    if (kind == ParameterKind::kInput && (arity.lists != 0 || arity.required != arity.single)) {
      fail(ErrorCode::kInvalidArgument, "'", parameter.name,
           "' is a list of inputs, so all before it must be required");
    }
    ++arity.lists;
  } else {
    const bool required = parameter.presence == Presence::kRequired;
    if (arity.lists != 0 || (required && arity.required != arity.single)) {
      fail(ErrorCode::kInvalidArgument, "'", parameter.name,
           "' is out of order: required parameters come first, and lists last");
    }
    arity.required += required ? 1 : 0;
    ++arity.single;
  }
  definition_.parameter_lists[static_cast<size_t>(kind)].push_back(std::move(parameter));
  return *this;
}

OpBuilder& OpBuilder::summary(std::string_view text) {
  definition_.summary = text;
  return *this;
}

OpBuilder& OpBuilder::input(std::string_view name, TypeSet types, std::string_view help) {
  return add(ParameterKind::kInput, {std::string(name), std::string(help), Presence::kRequired, {}, types});
}

OpBuilder& OpBuilder::optional_input(std::string_view name, TypeSet types, std::string_view help) {
  return add(ParameterKind::kInput, {std::string(name), std::string(help), Presence::kOptional, {}, types});
}

OpBuilder& OpBuilder::input_list(std::string_view name, TypeSet types, std::string_view help) {
  return add(ParameterKind::kInput, {std::string(name), std::string(help), Presence::kList, {}, types});
}

OpBuilder& OpBuilder::output(std::string_view name, std::string_view help) {
  return add(ParameterKind::kOutput, {std::string(name), std::string(help), Presence::kRequired, {}, {}});
}

Parameter& OpBuilder::last_input(const char* marker) {
  std::vector<Parameter>& inputs = definition_.parameter_lists[static_cast<size_t>(ParameterKind::kInput)];
  if (inputs.empty()) fail(ErrorCode::kInvalidArgument, marker, " comes before any input");
  return inputs.back();
}

OpBuilder& OpBuilder::read_on_cpu() {
  last_input("read_on_cpu()").read_on_cpu = true;
  return *this;
}

OpBuilder& OpBuilder::broadcasts() {
  last_input("broadcasts()").broadcasts = true;
  return *this;
}

OpBuilder& OpBuilder::numbers_like(std::string_view input) {
  last_input("numbers_like()").numbers_like = input;
  return *this;
}

OpBuilder& OpBuilder::int_arg(std::string_view name, int64_t default_value, std::string_view help) {
  return add(ParameterKind::kInt,
             {std::string(name), std::string(help), Presence::kDefaulted, default_value, {}});
}

OpBuilder& OpBuilder::float_arg(std::string_view name, double default_value, std::string_view help) {
  return add(ParameterKind::kFloat,
             {std::string(name), std::string(help), Presence::kDefaulted, default_value, {}});
}

OpBuilder& OpBuilder::bool_arg(std::string_view name, bool default_value, std::string_view help) {
  return add(ParameterKind::kBool,
             {std::string(name), std::string(help), Presence::kDefaulted, default_value, {}});
}

OpBuilder& OpBuilder::type_arg(std::string_view name, DataType default_value, std::string_view help) {
  return add(ParameterKind::kType,
             {std::string(name), std::string(help), Presence::kDefaulted, default_value, {}});
}

OpBuilder& OpBuilder::choice_arg(std::string_view name, std::string_view type,
                                 const std::vector<std::string>& words, std::string_view help) {
  const auto is_faulty = [&](const std::string& word) {
    // A word must not pass for a number, and becomes a name in C++ and Java.
    return word.empty() || word[0] < 'a' ||
           word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos ||
           std::ranges::count(words, word) > 1;
  };
  if (words.empty() || std::ranges::any_of(words, is_faulty)) {
    fail(ErrorCode::kInvalidArgument, "the choices of '", name, "' must be distinct words in lower case");
  }
  Parameter parameter{std::string(name), std::string(help), Presence::kDefaulted, int64_t{0}, {}};
  parameter.choices = words;
  parameter.choice_type = type;
  definition_.has_choices = true;
  return add(ParameterKind::kInt, std::move(parameter));
}

OpBuilder& OpBuilder::allows_skipped_inputs() {
  definition_.allows_skipped_inputs = true;
  return *this;
}

OpBuilder& OpBuilder::arg(ParameterKind kind, std::string_view name, Presence presence,
                          std::string_view help) {
  if (!detail::is_argument(kind) || presence == Presence::kDefaulted) {
    fail(ErrorCode::kInvalidArgument, "arg() declares an argument without a default, which '", name,
         "' is not");
  }
  return add(kind, {std::string(name), std::string(help), presence, {}, {}});
}

OpBuilder& OpBuilder::strides(Strides accepted) {
  definition_.strides = accepted;
  return *this;
}

OpBuilder& OpBuilder::runs_on_cuda() {
  definition_.runs_on_cuda = true;
  return *this;
}

OpBuilder& OpBuilder::in_place_on_any_input() {
  definition_.in_place_on_any_input = true;
  return *this;
}

}  // namespace tadpole
