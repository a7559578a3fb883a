#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "tadpole/export.h"
#include "tadpole/half.h"

namespace tadpole {

enum class DataType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

inline constexpr int kDataTypeCount = 13;

/// Bytes in one element.
constexpr int64_t size_of(DataType type) {
  constexpr uint64_t kSizeNibbles = 0x8422'8421'8421'1;
  return static_cast<int64_t>((kSizeNibbles >> (4 * static_cast<int>(type))) & 0xF);
}

constexpr bool is_float(DataType type) {
  return type >= DataType::kFloat16;
}
constexpr bool is_signed_integer(DataType type) {
  return type >= DataType::kInt8 && type <= DataType::kInt64;
}
constexpr bool is_unsigned_integer(DataType type) {
  return type >= DataType::kUInt8 && type <= DataType::kUInt64;
}

/// The DataType of a C++ element type.
template <typename T>
constexpr DataType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DataType::kBool;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    constexpr DataType kNarrowest = std::is_signed_v<T> ? DataType::kInt8 : DataType::kUInt8;
    return static_cast<DataType>(static_cast<int>(kNarrowest) + std::countr_zero(sizeof(T)));
  } else if constexpr (std::is_same_v<T, Float16>) {
    return DataType::kFloat16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return DataType::kBFloat16;
  } else if constexpr (std::is_same_v<T, float>) {
    return DataType::kFloat32;
  } else {
    static_assert(std::is_same_v<T, double>, "not one of Tadpole's 13 element types");
    return DataType::kFloat64;
  }
}

/// NumPy's name, such as "float32".
TADPOLE_API std::string to_string(DataType type);
TADPOLE_API DataType parse_dtype(std::string_view name);

/// The type in which two operands meet. Throws for uint64 with a signed integer.
TADPOLE_API DataType promote_types(DataType a, DataType b);

/// A list of C++ element types, for dispatch and for declaring what an input accepts.
template <typename... Types>
struct TypeList {};

using IntegerTypes = TypeList<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
using FloatTypes = TypeList<Float16, BFloat16, float, double>;
using MaskTypes = TypeList<bool, uint8_t>;
using NumericTypes = TypeList<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
                              Float16, BFloat16, float, double>;
using AllTypes = TypeList<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
                          Float16, BFloat16, float, double>;

/// A TypeList as a run-time value.
class TypeSet {
 public:
  constexpr TypeSet() = default;

  template <typename... Types>
  constexpr TypeSet(TypeList<Types...> /*types*/)  // NOLINT(google-explicit-constructor)
      : bits_(((1U << static_cast<int>(dtype_of<Types>())) | ... | 0U)) {}

  constexpr bool contains(DataType type) const { return ((bits_ >> static_cast<int>(type)) & 1U) != 0; }
  constexpr bool operator==(const TypeSet&) const = default;

 private:
  uint32_t bits_ = 0;
};

/// Such as "bool or uint8", or "any integer type".
TADPOLE_API std::string to_string(TypeSet types);

}  // namespace tadpole
