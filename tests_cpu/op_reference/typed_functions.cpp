// Writes the typed C++ functions. docs/cpp-api.md states the rules that it follows.
#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <sstream>

#include "cli/value_text.h"
#include "generators.h"

namespace tadpole {
namespace {

using cli::comma_separated;
using detail::join_text;
using enum ParameterKind;
using Words = std::vector<std::string>;

constexpr size_t kLineWidth = 110;

/// tadpole/ops.h has all their functions, because generated ones would clash with the released forms.
constexpr std::array<std::string_view, 13> kWrittenByHand = {
    "Where",  "argmax",  "argmin",  "broadcast_to", "hardmax",       "matmul", "matmul_top_k",
    "onehot", "permute", "reshape", "slice",        "strided_slice", "top_k"};

constexpr const char* kIntroduction =
    R"(// Generated from the declarations in ops/. To update it: cmake --build build --target op_reference
// Include tadpole/ops.h, which adds the other forms.
// clang-format off
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "tadpole/typed_call.h"

namespace tadpole {
)";

/// The words in lines that start with `first`, and then with `later`.
std::string wrapped(const Words& words, const std::string& first, const std::string& later) {
  std::string text;
  std::string line = first;
  for (const std::string& word : words) {
    if (&word == words.data()) {
      line += word;
    } else if (line.size() + 1 + word.size() <= kLineWidth) {
      line += " " + word;
    } else {
      text += line + "\n";
      line = later + word;
    }
  }
  return text + line + "\n";
}

std::string comment(const std::string& text, const std::string& indent = "") {
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words.empty() ? "" : wrapped(words, indent + "/// ", indent + "/// ");
}

/// The items between `open` and `close`, with commas.
std::string listed(const std::string& open, Words items, const std::string& close) {
  if (items.empty()) return open + close + "\n";
  for (std::string& item : items) item += &item == &items.back() ? close : ",";
  return wrapped(items, open, std::string(open.find_first_not_of(' ') + 4, ' '));
}

std::string camel_case(const std::string& name) {
  std::string text;
  for (size_t n = 0; n < name.size(); ++n) {
    if (name[n] == '_') continue;
    text += n == 0 || name[n - 1] == '_' ? static_cast<char>(std::toupper(name[n])) : name[n];
  }
  return text;
}

std::string default_text(const Parameter& parameter) {
  const ArgumentValue& value = parameter.default_value;
  if (!parameter.choices.empty())
    return parameter.choice_type + "::k" + camel_case(cli::default_text(parameter));
  if (const auto* type = std::get_if<DataType>(&value)) {
    std::string name = camel_case(join_text(*type));
    if (name.starts_with("Uint") || name.starts_with("Bfloat"))
      name[1] = static_cast<char>(std::toupper(name[1]));
    return "DataType::k" + name;
  }
  if (value == ArgumentValue(INT64_MIN)) return "INT64_MIN";
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return cli::value_text(value);
  if (!std::isfinite(*number)) {
    return join_text(*number < 0 ? "-" : "",
                     "std::numeric_limits<double>::", std::isnan(*number) ? "quiet_NaN()" : "infinity()");
  }
  std::string text = cli::value_text(value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// An input or argument as C++ sees it.
struct Slot {
  ParameterKind kind;
  const Parameter* parameter;
  std::string name;

  bool is_list() const { return parameter->presence == Presence::kList; }
  bool is_positional() const {
    return parameter->presence == Presence::kRequired || (kind == kInput && is_list());
  }
  bool takes_number() const { return parameter->presence == Presence::kRequired && parameter->broadcasts; }
  bool is_paddings() const { return kind == kInput && is_positional() && name == "paddings"; }

  std::string type() const {
    if (is_paddings()) return "Paddings";
    std::string text = kind == kInt     ? "int64_t"
                       : kind == kFloat ? "double"
                       : kind == kBool  ? "bool"
                                        : "DataType";
    if (kind == kInput) text = parameter->read_on_cpu && !is_positional() ? "ArrayOrNumber" : "NDArray";
    if (!parameter->choices.empty()) text = parameter->choice_type;
    if (is_list()) return "std::vector<" + text + ">";
    return parameter->presence == Presence::kOptional ? "std::optional<" + text + ">" : text;
  }

  std::string declaration() const {
    return (kind == kInput ? "const " + type() + "& " : type() + " ") + name;
  }

  std::string field() const {
    const std::string initial = parameter->presence == Presence::kDefaulted ? default_text(*parameter) : "{}";
    return join_text(comment(parameter->help, "  "), "  ", type(), " ", name, " = ", initial, ";\n");
  }

  /// What a detail::TypedCall takes for it.
  std::string value() const {
    std::string text = is_positional() ? name : "options." + name;
    if (!parameter->choices.empty()) return "static_cast<int64_t>(" + text + ")";
    if (kind != kInput || is_list()) return text;
    if (is_paddings()) return "detail::address(detail::as_array(" + text + "))";
    return is_positional() ? "&" + text : "detail::address(" + text + ")";
  }
};

class OpWriter {
 public:
  explicit OpWriter(const Op& op) : op_(op), outputs_(op.parameters(kOutput)) {
    for (const ParameterKind kind : {kInput, kInt, kFloat, kBool, kType}) {
      for (const Parameter& parameter : op.parameters(kind)) {
        // Of an input and an argument with one name, the argument keeps it.
        for (Slot& earlier : slots_) {
          if (earlier.name == parameter.name) earlier.name += "_input";
        }
        slots_.push_back({kind, &parameter, parameter.name});
      }
    }
  }

  std::string text() const {
    const bool has_options = !std::ranges::all_of(slots_, &Slot::is_positional);
    std::string text = join_text("\n// ", op_.name(), "\n", has_options ? options_struct() : "",
                                 result_struct(), "\n", description(), head(0, has_options), body(), "}\n");
    // Bit n of `numbers` puts a number in place of the n-th input that takes one. One of them stays an array.
    const unsigned all_numbers = (1U << std::ranges::count_if(slots_, &Slot::takes_number)) - 1;
    for (unsigned numbers = 0; numbers < std::max(all_numbers, 1U); ++numbers) {
      if (has_options && numbers != 0) text += overload(numbers, true, "options");
      if (has_options || numbers != 0)
        text += overload(numbers, false, has_options ? options_type() + "{}" : "");
    }
    return text;
  }

 private:
  std::string options_type() const { return camel_case(op_.name()) + "Options"; }

  std::string result_type() const {
    return outputs_.size() == 1 ? "NDArray" : camel_case(op_.name()) + "Result";
  }

  bool is_number(const Slot& slot, unsigned numbers) const {
    const auto position = std::ranges::count_if(slots_.data(), &slot, &Slot::takes_number);
    return slot.takes_number() && ((numbers >> position) & 1U) != 0;
  }

  std::string options_struct() const {
    std::string text = "\nstruct " + options_type() + " {\n  detail::ByName by_name = detail::ByName();\n";
    for (const Slot& slot : slots_) text += slot.is_positional() ? "" : slot.field();
    return text + "};\n";
  }

  std::string result_struct() const {
    if (outputs_.size() == 1) return "";
    std::string text = "\nstruct " + result_type() + " {\n";
    for (const Parameter& output : outputs_)
      text += comment(output.help, "  ") + "  NDArray " + output.name + ";\n";
    return text + "};\n";
  }

  std::string description() const {
    std::string text = comment(op_.summary());
    for (const Slot& slot : slots_) {
      if (slot.is_positional()) text += comment("@param " + slot.name + " " + slot.parameter->help);
    }
    return outputs_.size() == 1 ? text + comment("@return " + outputs_[0].help) : text;
  }

  std::string head(unsigned numbers, bool with_options) const {
    Words parameters;
    for (const Slot& slot : slots_) {
      if (!slot.is_positional()) continue;
      parameters.push_back(is_number(slot, numbers) ? "PlainNumber " + slot.name : slot.declaration());
    }
    if (with_options) parameters.push_back("const " + options_type() + "& options");
    return listed(join_text("inline ", result_type(), " ", op_.name(), "("), parameters, ") {");
  }

  /// The fields of the detail::TypedCall. Arguments go by position, which is quicker, if all have a value.
  Words call() const {
    const bool by_name = std::ranges::any_of(slots_, [](const Slot& slot) {
      return slot.kind != kInput && (slot.is_list() || slot.parameter->presence == Presence::kOptional);
    });
    constexpr std::array kFields = {"inputs", "", "ints", "floats", "bools", "types"};
    Words words = {".op = \"" + op_.name() + "\""};
    std::string open_field;
    for (const Slot& slot : slots_) {
      if (slot.kind == kInput && slot.is_list()) {
        words.push_back(".input_list = " + slot.value());
        continue;
      }
      const bool is_named = by_name && slot.kind != kInput;
      const std::string field = is_named ? "named" : kFields.at(static_cast<size_t>(slot.kind));
      const std::string item =
          is_named ? join_text("{\"", slot.name, "\", ", slot.value(), "}") : slot.value();
      if (field == open_field) words.back().pop_back();
      words.push_back(join_text(field == open_field ? "" : "." + field + " = {", item, "}"));
      open_field = field;
    }
    return words;
  }

  std::string body() const {
    if (outputs_.size() == 1) return listed("  return detail::run_typed({", call(), "});");
    Words addresses;
    for (const Parameter& output : outputs_) addresses.push_back("&result." + output.name);
    return join_text("  ", result_type(), " result;\n", listed("  detail::run_typed({", call(), "},"),
                     listed("      {", addresses, "});"), "  return result;\n");
  }

  /// A function that calls the one with arrays and options.
  std::string overload(unsigned numbers, bool with_options, const std::string& options) const {
    const auto tensor = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return slot.takes_number() && !is_number(slot, numbers); });
    Words values;
    for (const Slot& slot : slots_) {
      if (!slot.is_positional()) continue;
      values.push_back(is_number(slot, numbers) ? join_text("detail::number_beside(\"", op_.name(), "\", ",
                                                            slot.name, ", ", tensor->name, ")")
                                                : slot.name);
    }
    if (!options.empty()) values.push_back(options);
    return head(numbers, with_options) + listed("  return tadpole::" + op_.name() + "(", values, ");") +
           "}\n";
  }

  Op op_;
  std::vector<Parameter> outputs_;
  std::vector<Slot> slots_;
};

std::string enums(const std::vector<Op>& ops) {
  std::map<std::string, Words> words_by_type;
  std::string text;
  for (const Op& op : ops) {
    for (const Parameter& parameter : op.parameters(kInt)) {
      if (parameter.choices.empty()) continue;
      const auto [entry, is_new] = words_by_type.emplace(parameter.choice_type, parameter.choices);
      if (entry->second != parameter.choices) {
        fail(ErrorCode::kInvalidArgument, op.name(), ": another op's ", entry->first,
             " has other words: ", comma_separated(entry->second));
      }
      if (!is_new) continue;
      Words names;
      for (const std::string& word : parameter.choices) names.push_back("k" + camel_case(word));
      text += "\n" + comment(parameter.help) +
              listed("enum class " + entry->first + " : uint8_t { ", names, " };");
    }
  }
  return text;
}

}  // namespace

std::string typed_functions(const std::vector<Op>& ops) {
  std::string text = kIntroduction + enums(ops);
  for (const Op& op : ops) {
    if (std::ranges::count(kWrittenByHand, op.name()) == 0) text += OpWriter(op).text();
  }
  return text + "\n}  // namespace tadpole\n";
}

}  // namespace tadpole
