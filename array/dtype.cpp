#include "tadpole/dtype.h"

#include <array>
#include <utility>

#include "tadpole/error.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole {
namespace {

constexpr std::array<std::string_view, kDataTypeCount> kNames = {
    "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
    "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};

std::string list_names(TypeSet types) {
  std::string text;
  std::string_view last;
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (!types.contains(static_cast<DataType>(i))) continue;
    if (!text.empty()) text += ", ";
    text += std::exchange(last, kNames[i]);
  }
  return text.empty() ? std::string(last) : detail::join_text(text, " or ", last);
}

}  // namespace

std::string to_string(DataType type) {
  const auto index = static_cast<size_t>(type);
  return index < kNames.size() ? std::string(kNames[index]) : detail::join_text("type ", index);
}

std::string to_string(TypeSet types) {
  if (types == AllTypes{}) return "any type";
  if (types == NumericTypes{}) return "any type but bool";
  if (types == IntegerTypes{}) return "any integer type";
  if (types == FloatTypes{}) return "any float type";
  return list_names(types);
}

DataType parse_dtype(std::string_view name) {
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<DataType>(i);
  }
  fail(ErrorCode::kInvalidArgument, "unknown type '", name, "'; expected ", list_names(AllTypes{}));
}

DataType promote_types(DataType a, DataType b) {
  if (a == b) return a;
  if (a > b) std::swap(a, b);  // the order is bool, signed, unsigned, float; narrow before wide
  if (a == DataType::kFloat16 && b == DataType::kBFloat16) return DataType::kFloat32;
  if (!is_signed_integer(a) || !is_unsigned_integer(b)) return b;
  if (size_of(a) > size_of(b)) return a;
  switch (b) {
    case DataType::kUInt8:
      return DataType::kInt16;
    case DataType::kUInt16:
      return DataType::kInt32;
    case DataType::kUInt32:
      return DataType::kInt64;
    default:
      fail(ErrorCode::kInvalidArgument, a, " and ", b, " have no common type; cast one of them first");
  }
}

void detail::fail_dispatch(DataType type, TypeSet accepted) {
  if (!accepted.contains(type)) fail(ErrorCode::kInvalidArgument, "got ", type, "; expected ", accepted);
  fail(ErrorCode::kUnsupported, type, " was left out of this build (see --datatypes)");
}

}  // namespace tadpole
