#include "flags.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "literal_types.h"

namespace tadpole::cli {
namespace {

Literal plain_literal(const std::string& text, int rank) {
  Literal literal = parse_literal(text);
  if (literal.shape.rank() != rank || literal.dtype || literal.broadcast_shape) {
    fail(ErrorCode::kInvalidArgument, "expected ", rank == 0 ? "one value" : "a flat list");
  }
  return literal;
}

/// Not through an array, because a selective build may lack float64.
double parse_double(const std::string& text) {
  const Literal literal = plain_literal(text, 0);
  const std::string& number = literal.numbers.front();
  double value = 0;
  if (std::from_chars(number.data(), number.data() + number.size(), value).ec != std::errc()) {
    fail(ErrorCode::kInvalidArgument, detail::printable(number), " does not fit float64");
  }
  // The op may take it as an integer, where rounding would go unnoticed.
  if (literal.kind == NumberKind::kInteger && std::abs(value) <= 0x1p64 &&
      std::strtold(number.c_str(), nullptr) != value) {
    fail(ErrorCode::kInvalidArgument, "float64 would round it");
  }
  return value;
}

bool is_word(const Parameter& parameter, const std::string& text) {
  return !parameter.choices.empty() &&
         (std::ranges::count(parameter.choices, text) != 0 || !looks_like_literal(text));
}

ArgumentValue parse_value(const Flag& flag, const std::string& text) {
  if (flag.parameter->presence == Presence::kList) {
    const bool bracketed = text.find('[') != std::string::npos;
    return to_array(plain_literal(bracketed ? text : "[" + text + "]", 1), DataType::kInt64)
        .to_vector<int64_t>();
  }
  switch (flag.kind) {
    case ParameterKind::kInt:
      if (is_word(*flag.parameter, text)) return choice_value(*flag.parameter, text);
      return *to_array(plain_literal(text, 0), DataType::kInt64).data<int64_t>();
    case ParameterKind::kFloat:
      return parse_double(text);
    case ParameterKind::kBool:
      return *to_array(plain_literal(text, 0), DataType::kBool).data<bool>();
    default:
      return parse_dtype(text);
  }
}

}  // namespace

std::string Flag::name() const {
  std::string text = "--" + parameter->name;
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string Flag::value_name() const {
  std::string words;
  for (const std::string& word : parameter->choices) words += (words.empty() ? "" : "|") + word;
  if (!words.empty()) return words;
  switch (kind) {
    case ParameterKind::kInt:
      return parameter->presence == Presence::kList ? "INT,..." : "INT";
    case ParameterKind::kFloat:
      return "FLOAT";
    case ParameterKind::kBool:
      return "true|false";
    default:
      return "TYPE";
  }
}

ArgumentValue Flag::parse(const std::string& text) const {
  try {
    return parse_value(*this, text);
  } catch (const Error& error) {
    fail(error.code(), name(), " takes ", value_name(), ", but got '", detail::printable(text),
         "': ", error.what(), "\n  ", name(), ": ", parameter->help);
  }
}

std::vector<Flag> flags_of(const Op& op) {
  using enum ParameterKind;
  std::vector<Flag> flags;
  for (const ParameterKind kind : {kInt, kFloat, kBool, kType}) {
    for (const Parameter& parameter : op.parameters(kind)) flags.push_back({kind, &parameter});
  }
  return flags;
}

}  // namespace tadpole::cli
