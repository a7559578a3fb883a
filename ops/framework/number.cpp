#include "tadpole/number.h"

#include <cmath>
#include <cstring>

#include "helpers/dispatch.h"
#include "ops/rules/parameter_inputs.h"

namespace tadpole {
namespace {

NumberKind kind_of(DataType type) {
  return type == DataType::kBool ? NumberKind::kBool
         : is_float(type)        ? NumberKind::kFloat
                                 : NumberKind::kInteger;
}

template <typename T>
uint64_t bits_as(T value, DataType type) {
  constexpr const char* kName = "the number";
  const auto converted = [&] {
    if constexpr (std::is_same_v<T, double>) {
      return ops::ExactScalar(value, type, kName);
    } else {
      // Every build has int64, but a selective one may lack uint64.
      const bool is_int64 = std::is_same_v<T, uint64_t> && static_cast<uint64_t>(value) <= INT64_MAX;
      return ops::ExactScalar(NDArray::wrap(&value, is_int64 ? DataType::kInt64 : dtype_of<T>(), {}), type,
                              kName);
    }
  }();
  uint64_t bits = 0;
  std::memcpy(&bits, converted.array().bytes(), static_cast<size_t>(size_of(type)));
  if (!is_float(type)) return bits;
  const KeyRule rule(type, SortOrder::kLargest);
  const int64_t magnitude = static_cast<int64_t>(bits) & rule.highest;
  if ((magnitude == rule.infinity) != std::isinf(static_cast<double>(value)) ||
      (magnitude == 0) != (value == T{})) {
    fail(ErrorCode::kInvalidArgument, kName, " is ", value, ", which ", type, " cannot hold");
  }
  return bits;
}

}  // namespace

DataType number_type(NumberKind kind, DataType beside) {
  if (kind <= kind_of(beside)) return beside;
  return kind == NumberKind::kInteger ? DataType::kInt64 : DataType::kFloat64;
}

NDArray PlainNumber::beside(const NDArray& tensor) const {
  return std::visit(
      [&]<typename T>(T value) {
        const DataType type = number_type(kind_of(dtype_of<T>()), tensor.dtype());
        const uint64_t bits = bits_as(value, type);
        // Unlike an upload, a fill does not wait for a GPU, so it can be captured.
        const DeviceScope scope(tensor.device());
        NDArray scalar = NDArray::empty(type, {}, tensor.device());
        helpers::fill(bits, scalar);
        return scalar;
      },
      value_);
}

}  // namespace tadpole
