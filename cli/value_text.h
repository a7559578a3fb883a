// Arguments and names as help texts spell them.
#pragma once

#include <string>

#include "tadpole/op.h"

namespace tadpole::cli {

template <typename Items>
std::string comma_separated(const Items& items) {
  std::string text;
  for (const auto& item : items)
    text += detail::join_text(text.empty() ? "" : ", ", detail::printable(detail::join_text(item)));
  return text;
}

inline std::string value_text(const ArgumentValue& value) {
  using detail::join_text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<int64_t>(&value)) return join_text(*integer);
  if (const auto* number = std::get_if<double>(&value)) return join_text(*number);
  if (const auto* dtype = std::get_if<DataType>(&value)) return join_text(*dtype);
  return comma_separated(std::get<std::vector<int64_t>>(value));
}

/// Of a defaulted argument; a choice gives its word.
inline std::string default_text(const Parameter& parameter) {
  if (parameter.choices.empty()) return value_text(parameter.default_value);
  return parameter.choices.at(static_cast<size_t>(std::get<int64_t>(parameter.default_value)));
}

/// Such as "constant (0), reflect (1)".
inline std::string numbered_choices(const Parameter& parameter) {
  std::vector<std::string> items;
  for (const std::string& word : parameter.choices)
    items.push_back(detail::join_text(word, " (", items.size(), ")"));
  return comma_separated(items);
}

}  // namespace tadpole::cli
