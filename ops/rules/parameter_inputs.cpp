#include "ops/rules/parameter_inputs.h"

#include <bit>
#include <cmath>

#include "array/element_cast.h"
#include "helpers/dispatch.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

/// Its 64 bits of mantissa or more hold every value of every type.
using Exact = long double;

Exact exact_value(const NDArray& scalar) {
  if (scalar.dtype() == DataType::kBool) return *scalar.bytes() != std::byte{0} ? 1 : 0;
  Exact result = 0;
  visit_type(scalar.dtype(), NUMERIC_TYPES, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      result = *scalar.data<T>();
    } else {
      result = static_cast<float>(*scalar.data<T>());
    }
  });
  return result;
}

std::string text_of(Exact value) {
  if (value == std::trunc(value) && value >= -0x1p63L && value < 0x1p64L) {
    return value < 0 ? std::to_string(static_cast<int64_t>(value))
                     : std::to_string(static_cast<uint64_t>(value));
  }
  return detail::number_text(static_cast<double>(value));
}

/// The element's bytes are the low ones of the result.
uint64_t integer_bits(Exact value, DataType type, std::string_view name) {
  const int bits = type == DataType::kBool ? 1 : 8 * static_cast<int>(size_of(type));
  const Exact lowest = is_signed_integer(type) ? -std::ldexp(1.0L, bits - 1) : 0;
  const Exact highest = lowest + (std::ldexp(1.0L, bits) - 1);
  REQUIRE_TRUE(value >= lowest && value <= highest && value == std::trunc(value), name, " is ",
               text_of(value), ", which ", type, " cannot hold; expected a whole number from ",
               text_of(lowest), " to ", text_of(highest));
  return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
}

static_assert(std::endian::native == std::endian::little);

}  // namespace

IntegerList integer_values(const Context& block, size_t input, std::string_view name) {
  const NDArray& array = block.input_values(input);
  constexpr int64_t kMax = int64_t{4} * kMaxRank;
  REQUIRE_TRUE(array.size() <= kMax, name, " has ", array.size(), " elements; expected at most ", kMax);
  IntegerList values;
  for (int64_t n = 0; n < array.size(); ++n) values.push_back(0);
  if (values.empty()) return values;
  helpers::copy(array, NDArray::wrap(values.data(), DataType::kInt64, array.shape()));
  for (const int64_t value : values) {
    REQUIRE_TRUE(value >= 0 || array.dtype() != DataType::kUInt64, name, " holds ",
                 static_cast<uint64_t>(value), "; expected at most ", INT64_MAX);
  }
  return values;
}

int64_t integer_value(const Context& block, size_t input, std::string_view name) {
  require_one_element(block.input(input), name);
  return integer_values(block, input, name)[0];
}

double float_value(const Context& block, size_t input, std::string_view name) {
  require_one_element(block.input(input), name);
  return static_cast<double>(exact_value(block.input_values(input)));
}

void require_one_element(const NDArray& array, std::string_view name) {
  REQUIRE_TRUE(array.size() == 1, name, " has shape ", array.shape(), "; expected one element");
}

ExactScalar::ExactScalar(const NDArray& value, DataType dtype, std::string_view name) {
  require_one_element(value, name);
  array_ = value.view({}, {});
  if (value.dtype() == dtype) return;
  const NDArray converted = NDArray::wrap(&storage_, dtype, {});
  if (is_float(dtype)) {
    helpers::copy(array_, converted);
  } else {
    storage_ = integer_bits(exact_value(array_), dtype, name);
  }
  array_ = converted;
}

ExactScalar::ExactScalar(double value, DataType dtype, std::string_view name)
    : array_(NDArray::wrap(&storage_, dtype, {})) {
  // Not by the conversion kernels: a selective build may have none for float64.
  if (dtype == DataType::kFloat64) {
    storage_ = std::bit_cast<uint64_t>(value);
  } else if (dtype == DataType::kFloat32) {
    storage_ = std::bit_cast<uint32_t>(static_cast<float>(value));
  } else if (is_float(dtype)) {
    const float narrow = to_float_for_half(value);
    storage_ = dtype == DataType::kFloat16 ? Float16(narrow).bits : BFloat16(narrow).bits;
  } else {
    storage_ = integer_bits(value, dtype, name);
  }
}

}  // namespace tadpole::ops
