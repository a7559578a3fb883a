#include "inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <variant>

#include "flags.h"
#include "literal_types.h"
#include "tadpole/io.h"
#include "value_text.h"

namespace tadpole::cli {
namespace {

/// Where the extension of an array file ends, if the word ends there too or goes on with ":NAME".
size_t end_of_extension(const std::string& word) {
  size_t end = std::string::npos;
  for (const std::string extension : {".npz", ".safetensors", ".json"}) {
    const size_t found = (word + ":").find(extension + ":");
    if (found != std::string::npos) end = std::min(end, found + extension.size());
  }
  return word.ends_with(".npy") ? std::min(end, word.size()) : end;
}

bool is_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
}

bool is_missing(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENAMETOOLONG);
}

/// The colon between FILE and NAME. Both may hold colons, so it is the last one that follows an existing
/// file.
size_t name_separator(const std::string& word) {
  for (size_t colon = word.size(); colon-- > 0;) {
    if (word[colon] == ':' && is_file(word.substr(0, colon))) return colon;
  }
  const size_t end = end_of_extension(word);
  return end < word.size() ? end : std::string::npos;
}

NDArray load_file(const std::string& word) {
  if (word == "-") return detail::load_array("/dev/stdin", "");
  if (is_missing(word)) {
    const size_t colon = name_separator(word);
    if (colon != std::string::npos) return detail::load_array(word.substr(0, colon), word.substr(colon + 1));
    if (word.find('/') == std::string::npos && end_of_extension(word) == std::string::npos) {
      fail(ErrorCode::kInvalidArgument, "'", detail::printable(word),
           "' is neither a file nor a literal such as 0.5 or [1,2]");
    }
  }
  return detail::load_array(word, "");
}

/// A number is a literal even if a file has its name, but "[1].npy" and "10:30.npy" are files.
bool is_literal(const std::string& word) {
  const bool names_file =
      end_of_extension(word) != std::string::npos || word.find(".safetensors") != std::string::npos;
  return !names_file && looks_like_literal(word);
}

struct Input {
  const Parameter* parameter;
  std::string label;  ///< Such as "x", or "inputs[2]" in a list.
  std::string word;
  std::variant<NDArray, Literal> value = {};  ///< A literal, until it has a type.
};

/// Some ops take a condition of any type, which still has nothing to do with their data.
bool is_condition(const Parameter& parameter) {
  return parameter.name == "cond" || parameter.name == "mask";
}

/// The input that holds packed bits in this call, or null.
const Parameter* packed_input(const Op& op, const Arguments& arguments) {
  const auto find = [&](ParameterKind kind, std::string_view name) -> const Parameter* {
    const auto found = std::ranges::find(op.parameters(kind), name, &Parameter::name);
    return found != op.parameters(kind).end() ? &*found : nullptr;
  };
  if (find(ParameterKind::kInt, "bit_offset") == nullptr) return nullptr;
  if (find(ParameterKind::kBool, "packed") == nullptr) return find(ParameterKind::kInput, "bits");
  if (std::ranges::count(arguments, Arguments::value_type("packed", true)) == 0) return nullptr;
  const Parameter* mask = find(ParameterKind::kInput, "mask");
  return mask != nullptr ? mask : op.parameters(ParameterKind::kInput).data();
}

/// Whether the op computes with the input's values, rather than choosing by them.
bool is_data(const Parameter& parameter) {
  return parameter.types != IntegerTypes{} && parameter.types != MaskTypes{} && !is_condition(parameter);
}

/// These ops take data and settings, whose types have nothing to do with one another.
bool has_unrelated_inputs(const Op& op) {
  return op.name() == "sample" || op.name() == "filter_logits" || op.name() == "penalize" ||
         op.name() == "non_max_suppression";
}

NDArray beside_typed_operand(const Literal& literal, DataType operand_type, TypeSet accepted) {
  try {
    return to_array(literal, operand_type);
  } catch (const Error& error) {
    if (fits(literal, operand_type)) throw;
    const DataType wider =
        default_type(literal, is_float(operand_type) ? NumberKind::kFloat : literal.kind, accepted);
    fail(error.code(), error.what(),
         ", the type of the operand beside it; a literal can name its own type, such as :", wider);
  }
}

/// What stands beside a literal: all the data of the inputs that accept the same types.
struct Operands {
  std::optional<DataType> type;    ///< Of the files and typed literals.
  std::optional<NumberKind> kind;  ///< Of the other literals.
  bool needs_uint64 = false;
};

Operands operands_beside(const Parameter& parameter, const std::vector<Input>& inputs) {
  Operands operands;
  if (!is_data(parameter)) return operands;
  for (const Input& other : inputs) {
    if (!is_data(*other.parameter) || other.parameter->types != parameter.types) continue;
    if (const auto* untyped = std::get_if<Literal>(&other.value)) {
      operands.kind = std::max(operands.kind, untyped->kind);
      operands.needs_uint64 |= default_type(*untyped, untyped->kind, parameter.types) == DataType::kUInt64;
    } else if (const DataType type = std::get<NDArray>(other.value).dtype(); parameter.types.contains(type)) {
      operands.type = promote_types(operands.type.value_or(type), type);
    }
  }
  return operands;
}

NDArray give_type(const Literal& literal, const Parameter& parameter, const Operands& operands) {
  // A mask given where indices belong must not pass for the indices 0 and 1.
  if (literal.kind == NumberKind::kBool && parameter.types == IntegerTypes{})
    return to_array(literal, DataType::kBool);
  if (!is_data(parameter)) {
    const bool as_mask = is_condition(parameter) && parameter.types.contains(DataType::kBool) &&
                         fits(literal, DataType::kBool);
    return to_array(literal,
                    as_mask ? DataType::kBool : default_type(literal, literal.kind, parameter.types));
  }

  const auto [type, kind, needs_uint64] = operands;
  if (type && number_type(kind.value_or(NumberKind::kBool), *type) == *type) {
    return beside_typed_operand(literal, *type, parameter.types);
  }
  if (needs_uint64 && kind == NumberKind::kInteger) return to_array(literal, DataType::kUInt64);
  return to_array(literal, default_type(literal, kind, parameter.types));
}

std::variant<NDArray, Literal> read_word(const std::string& word) {
  if (!is_literal(word)) return load_file(word);
  const Literal literal = parse_literal(word);
  if (literal.dtype) return to_array(literal, *literal.dtype);
  return literal;
}

std::string flag_hint(const Op& op) {
  std::vector<std::string> names;
  for (const Flag& flag : flags_of(op)) names.push_back(flag.name());
  return names.empty() ? "" : "; its arguments are flags: " + comma_separated(names);
}

/// The input that a word of the form NAME=INPUT names. A file with such a name is still that file.
const Parameter* named_input(const Op& op, const std::string& word) {
  const size_t sign = word.find('=');
  if (sign >= word.find_first_of("/:.[") || !is_missing(word)) return nullptr;
  const size_t colon = name_separator(word);
  if (colon != std::string::npos && is_file(word.substr(0, colon))) return nullptr;
  std::vector<std::string> names;
  for (const Parameter& parameter : op.parameters(ParameterKind::kInput)) {
    if (parameter.name == word.substr(0, sign)) return &parameter;
    names.push_back(parameter.name);
  }
  fail(ErrorCode::kInvalidArgument, op.name(), ": '", detail::printable(word),
       "' names neither a file nor an input (", comma_separated(names), ")", flag_hint(op));
}

/// Words without a name take the places that are left, in order, and a list takes all the rest.
std::vector<Input> place_words(const Op& op, const std::vector<std::string>& words) {
  std::vector<Input> inputs;
  for (const std::string& word : words) {
    const auto lacks_a_dash = [&](const Flag& flag) { return flag.name() == "-" + word; };
    if (word.starts_with('-') && is_missing(word) && std::ranges::any_of(flags_of(op), lacks_a_dash)) {
      fail(ErrorCode::kInvalidArgument, op.name(), ": '", word, "' is not a file", flag_hint(op));
    }
    const Parameter* named = named_input(op, word);
    inputs.push_back({named, "", named != nullptr ? word.substr(named->name.size() + 1) : word});
  }
  const std::vector<Parameter>& declared = op.parameters(ParameterKind::kInput);
  std::vector<const Parameter*> left;
  for (const Parameter& parameter : declared) {
    if (parameter.presence == Presence::kList ||
        std::ranges::count(inputs, &parameter, &Input::parameter) == 0)
      left.push_back(&parameter);
  }
  auto next = left.begin();
  size_t listed = 0;
  for (Input& input : inputs) {
    if (input.parameter == nullptr) {
      if (next == left.end()) {
        fail(ErrorCode::kInvalidArgument, op.name(), ": takes at most ", declared.size(),
             " input(s), but got ", words.size(), "; the first extra one is '", detail::printable(input.word),
             "' (put quotes around a literal that holds spaces)", flag_hint(op));
      }
      input.parameter = *next;
      if (input.parameter->presence != Presence::kList) ++next;
    }
    input.label = input.parameter->name;
    if (input.parameter->presence == Presence::kList) input.label += detail::join_text("[", listed++, "]");
  }
  return inputs;
}

template <typename Step>
auto naming_input(const Op& op, const Input& input, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    fail(error.code(), op.name(), ": input ", input.label, ": ", error.what());
  }
}

}  // namespace

NDArray read_input(const std::string& word, DataType dtype) {
  const std::variant<NDArray, Literal> value = read_word(word);
  const auto* literal = std::get_if<Literal>(&value);
  if (literal == nullptr) return std::get<NDArray>(value);
  // A mask given where indices belong must not pass for the indices 0 and 1.
  return to_array(*literal, literal->kind == NumberKind::kBool ? DataType::kBool : dtype);
}

NamedInputs read_inputs(const Op& op, const std::vector<std::string>& words, const Arguments& arguments,
                        Device device) {
  std::vector<Input> inputs = place_words(op, words);
  for (Input& input : inputs) input.value = naming_input(op, input, [&] { return read_word(input.word); });

  std::map<const Parameter*, Operands> operands;  // found once for a whole list
  const Parameter* packed = packed_input(op, arguments);
  NamedInputs arrays;
  for (const Input& input : inputs) {
    const Parameter& parameter = *input.parameter;
    const NDArray array = naming_input(op, input, [&] {
      const auto* literal = std::get_if<Literal>(&input.value);
      if (literal == nullptr) return std::get<NDArray>(input.value);
      if (&parameter == packed) {
        // The type of the words decides which bit stands for which position, so none is guessed.
        fail(ErrorCode::kInvalidArgument, "a literal of packed bits must name its type, such as [5,1]:uint8");
      }
      if (has_unrelated_inputs(op))
        return give_type(*literal, parameter, operands_beside(parameter, {input}));
      if (!operands.contains(&parameter)) operands[&parameter] = operands_beside(parameter, inputs);
      return give_type(*literal, parameter, operands[&parameter]);
    });
    arrays.emplace_back(parameter.name, parameter.read_on_cpu ? array : array.to(device));
  }
  return arrays;
}

}  // namespace tadpole::cli
