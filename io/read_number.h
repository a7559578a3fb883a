// From a number's text, as std::from_chars reads it, to an element, rounding once.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "array/element_cast.h"

namespace tadpole::io {

template <typename T>
std::optional<T> read_whole(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Spellings such as 1.0 and 1e3 count too, in the range where a double is exact.
template <typename T>
std::optional<T> read_integer(std::string_view text) {
  if (const auto exact = read_whole<T>(text)) return exact;
  const auto value = read_whole<double>(text);
  if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
  const auto whole = static_cast<int64_t>(*value);
  return std::in_range<T>(whole) ? std::optional(static_cast<T>(whole)) : std::nullopt;
}

template <typename Half>
std::optional<Half> read_half(std::string_view text) {
  const auto value = read_whole<double>(text);
  if (!value || !read_whole<float>(text)) return std::nullopt;
  const Half half(to_float_for_half(*value));
  const auto rounded = static_cast<float>(half);
  const bool kept = std::isinf(rounded) == std::isinf(*value) && (rounded == 0) == (*value == 0);
  return kept ? std::optional(half) : std::nullopt;
}

/// Nothing unless T has room for the number. A float type may round it, but not to zero or infinity.
template <typename T>
std::optional<T> read_as(std::string_view text) {
  if constexpr (std::is_same_v<T, bool>) {
    const auto value = read_integer<uint8_t>(text);
    return value && *value <= 1 ? std::optional(*value == 1) : std::nullopt;
  } else if constexpr (std::is_integral_v<T>) {
    return read_integer<T>(text);
  } else if constexpr (std::is_floating_point_v<T>) {
    return read_whole<T>(text);
  } else {
    return read_half<T>(text);
  }
}

}  // namespace tadpole::io
