#include "io/element_text.h"

#include <array>
#include <charconv>
#include <cmath>

#include "tadpole/type_boilerplate.h"

namespace tadpole::io {
namespace {

template <typename Number, typename... Format>
std::string digits_of(Number value, Format... format) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format...).ptr};
}

double value_of(const std::string& digits) {
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

// Each shortest_decimal gives the double nearest to the shortest decimal that identifies its argument.

[[maybe_unused]] double shortest_decimal(double value) {
  return value;
}

double shortest_decimal(float value) {
  return value_of(digits_of(value, std::chars_format::scientific));
}

template <typename Half>
double shortest_decimal(Half half) {
  const auto magnitude_at = [&](int step) -> double {
    return static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>((half.bits & 0x7FFF) + step)));
  };
  const double signed_value = static_cast<float>(half);
  if (signed_value == 0 || !std::isfinite(signed_value)) return signed_value;

  // Everything between `low` and `high` rounds to this value, and those two do if it is even.
  const double value = magnitude_at(0);
  const double low = (value + magnitude_at(-1)) / 2;
  const double high = std::isinf(magnitude_at(1)) ? 2 * value - low : (value + magnitude_at(1)) / 2;
  for (int precision = 0;; ++precision) {
    // At a power of two the interval is lopsided, and may hold a decimal other than the nearest.
    for (const double aim : {value, (low + high) / 2}) {
      const double decimal = value_of(digits_of(aim, std::chars_format::scientific, precision));
      const bool on_edge = decimal == low || decimal == high;
      if (on_edge ? half.bits % 2 == 0 : low < decimal && decimal < high) {
        return std::copysign(decimal, signed_value);
      }
    }
  }
}

/// In Python's style: 1.0, 0.001, 1e-05, nan.
std::string float_text(double value) {
  if (std::isnan(value)) return "nan";
  const double magnitude = std::abs(value);
  if (magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e16)) {
    return digits_of(value, std::chars_format::scientific);
  }
  const std::string text = digits_of(value, std::chars_format::fixed);
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string element_text(const NDArray& array, int64_t offset) {
  std::string text;
  visit_type(array.dtype(), AllTypes{}, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool>) {
      text = array.bytes()[offset] != std::byte{0} ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      text = std::to_string(array.data<T>()[offset]);
    } else {
      text = float_text(shortest_decimal(array.data<T>()[offset]));
    }
  });
  return text;
}

}  // namespace tadpole::io
