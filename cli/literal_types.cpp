#include "literal_types.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "tadpole/type_boilerplate.h"

namespace tadpole::cli {
namespace {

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

/// An inexact result has an odd last bit, so that rounding it again gives what rounding once would.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || !std::isfinite(nearest) || std::bit_cast<uint32_t>(nearest) % 2 == 1)
    return nearest;
  return std::nextafter(nearest, value > nearest ? HUGE_VALF : -HUGE_VALF);
}

template <typename Half>
std::optional<Half> read_half(std::string_view text) {
  const auto value = read_whole<double>(text);
  if (!value || !read_whole<float>(text)) return std::nullopt;
  const Half half(round_to_odd(*value));
  const auto rounded = static_cast<float>(half);
  const bool kept = std::isinf(rounded) == std::isinf(*value) && (rounded == 0) == (*value == 0);
  return kept ? std::optional(half) : std::nullopt;
}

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

/// Fills the array, and returns the first number that does not fit, if any.
const std::string* convert(const Literal& literal, const NDArray& array) {
  const std::string* misfit = nullptr;
  visit_type(array.dtype(), AllTypes{}, [&]<typename T>(std::type_identity<T>) {
    T* next = array.data<T>();
    for (const std::string& number : literal.numbers) {
      const std::optional<T> value = read_as<T>(number);
      if (!value) {
        misfit = &number;
        return;
      }
      *next++ = *value;
    }
  });
  return misfit;
}

/// Best first. Integers never become floats where the input takes int64, since that would round the huge
/// ones.
std::vector<DataType> candidate_types(NumberKind kind, TypeSet accepted) {
  using enum DataType;
  std::vector<DataType> types;
  const auto add_floats = [&] { types.insert(types.end(), {kFloat64, kFloat32, kFloat16, kBFloat16}); };
  if (kind == NumberKind::kFloat || kind == NumberKind::kNone) add_floats();
  if (kind == NumberKind::kFloat) return types;
  if (kind == NumberKind::kBool) types.push_back(kBool);
  types.insert(types.end(), {kInt64, kUInt64, kInt32, kUInt32, kInt16, kUInt16, kInt8, kBool, kUInt8});
  if (!accepted.contains(kInt64)) add_floats();
  return types;
}

}  // namespace

NumberKind kind_of(DataType dtype) {
  if (dtype == DataType::kBool) return NumberKind::kBool;
  return is_float(dtype) ? NumberKind::kFloat : NumberKind::kInteger;
}

bool fits(const Literal& literal, DataType dtype) {
  return is_built(dtype) && convert(literal, NDArray::empty(dtype, literal.shape)) == nullptr;
}

DataType default_type(const Literal& literal, NumberKind kind, TypeSet accepted) {
  const std::vector<DataType> types = candidate_types(kind, accepted);
  const auto found = std::ranges::find_if(
      types, [&](DataType type) { return accepted.contains(type) && fits(literal, type); });
  // With no type to suit, the usual one lets the conversion or the op say what is wrong.
  return found != types.end() ? *found : types.front();
}

NDArray to_array(const Literal& literal, DataType dtype) {
  const NDArray array = NDArray::empty(dtype, literal.shape);
  if (const std::string* misfit = convert(literal, array)) {
    fail(ErrorCode::kInvalidArgument, *misfit, " does not fit ", dtype);
  }
  return literal.broadcast_shape ? array.broadcast_to(*literal.broadcast_shape) : array;
}

}  // namespace tadpole::cli
