#include "tadpole/dtype.h"
#include "array/mask_types.h"

#include <algorithm>
#include <utility>

#include "array/type_error.h"
#include "tadpole/error.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole {
namespace {

using enum DataType;

struct NamedType {
  DataType type;
  std::string_view name;
};

constexpr NamedType kNamedTypes[] = {{kBool, "bool"},       {kInt8, "int8"},         {kInt16, "int16"},
                                     {kInt32, "int32"},     {kInt64, "int64"},       {kUInt8, "uint8"},
                                     {kUInt16, "uint16"},   {kUInt32, "uint32"},     {kUInt64, "uint64"},
                                     {kFloat16, "float16"}, {kBFloat16, "bfloat16"}, {kFloat32, "float32"},
                                     {kFloat64, "float64"}};
static_assert(std::size(kNamedTypes) == kDataTypeCount);
static_assert(std::ranges::is_sorted(kNamedTypes, {}, &NamedType::type), "promote_types needs this order");

std::string list_names(TypeSet types) {
  std::string text;
  std::string_view last;
  for (const NamedType& each : kNamedTypes) {
    if (!types.contains(each.type)) continue;
    if (!text.empty()) text += ", ";
    text += std::exchange(last, each.name);
  }
  return text.empty() ? std::string(last) : detail::join_text(text, " or ", last);
}

}  // namespace

std::string to_string(DataType type) {
  const NamedType* found = std::ranges::find(kNamedTypes, type, &NamedType::type);
  return found != std::end(kNamedTypes) ? std::string(found->name)
                                        : detail::join_text("type ", static_cast<size_t>(type));
}

std::string to_string(TypeSet types) {
  if (types == AllTypes{}) return "any type";
  if (types == NumericTypes{}) return "any type but bool";
  if (types == IntegerTypes{}) return "any integer type";
  if (types == kAnyMask) return "bool or any integer type";
  if (types == FloatTypes{}) return "any float type";
  return list_names(types);
}

DataType parse_dtype(std::string_view name) {
  for (const NamedType& each : kNamedTypes) {
    if (each.name == name) return each.type;
  }
  fail_type("unknown type '", detail::printable(name), "'; expected ", list_names(AllTypes{}));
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
      fail_type(a, " and ", b, " have no common type; cast one of them first");
  }
}

void detail::fail_dispatch(DataType type, TypeSet accepted) {
  if (!accepted.contains(type)) fail_type("got ", type, "; expected ", accepted);
  fail(ErrorCode::kUnsupported, type, " was left out of this build (see --datatypes)");
}

}  // namespace tadpole
