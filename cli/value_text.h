// Arguments and names as help texts spell them.
#pragma once

#include <string>

#include "tadpole/op.h"

namespace tadpole::cli {

template <typename Items>
std::string comma_separated(const Items& items) {
  std::string text;
  for (const auto& item : items) text += detail::join_text(text.empty() ? "" : ", ", item);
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

}  // namespace tadpole::cli
