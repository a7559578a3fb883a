#include "literal_types.h"

#include <algorithm>
#include <array>

#include "io/read_number.h"
#include "tadpole/type_boilerplate.h"

namespace tadpole::cli {
namespace {

/// Fills the array, and returns the first number that does not fit, if any.
const std::string* convert(const Literal& literal, const NDArray& array) {
  const std::string* misfit = nullptr;
  visit_type(array.dtype(), AllTypes{}, [&]<typename T>(std::type_identity<T>) {
    T* next = array.data<T>();
    for (const std::string& number : literal.numbers) {
      const std::optional<T> value = io::read_as<T>(number);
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
std::vector<DataType> candidate_types(std::optional<NumberKind> kind, TypeSet accepted) {
  using enum DataType;
  constexpr std::array kFloats = {kFloat64, kFloat32, kFloat16, kBFloat16};
  constexpr std::array kIntegers = {kInt64, kUInt64, kInt32, kUInt32, kInt16, kUInt16, kInt8, kBool, kUInt8};
  std::vector<DataType> types;
  const auto add = [&](const auto& more) { std::ranges::copy(more, std::back_inserter(types)); };
  if (kind == NumberKind::kFloat || !kind) add(kFloats);
  if (kind == NumberKind::kFloat) return types;
  if (kind == NumberKind::kBool) types.push_back(kBool);
  add(kIntegers);
  if (!accepted.contains(kInt64)) add(kFloats);
  return types;
}

}  // namespace

bool fits(const Literal& literal, DataType dtype) {
  return is_built(dtype) && convert(literal, NDArray::empty(dtype, literal.shape)) == nullptr;
}

DataType default_type(const Literal& literal, std::optional<NumberKind> kind, TypeSet accepted) {
  const std::vector<DataType> types = candidate_types(kind, accepted);
  const auto found = std::ranges::find_if(
      types, [&](DataType type) { return accepted.contains(type) && fits(literal, type); });
  // With no type to suit, the usual one lets the conversion or the op say what is wrong.
  return found != types.end() ? *found : types.front();
}

NDArray to_array(const Literal& literal, DataType dtype) {
  const NDArray array = NDArray::empty(dtype, literal.shape);
  if (const std::string* misfit = convert(literal, array)) {
    fail(ErrorCode::kInvalidArgument, detail::printable(*misfit), " does not fit ", dtype);
  }
  return literal.broadcast_shape ? array.broadcast_to(*literal.broadcast_shape) : array;
}

}  // namespace tadpole::cli
