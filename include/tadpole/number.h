// The one rule for a plain number that stands beside a tensor, as 0.5 does in greater(x, 0.5).
#pragma once

#include <cstdint>
#include <type_traits>
#include <variant>

#include "tadpole/export.h"
#include "tadpole/ndarray.h"

namespace tadpole {

enum class NumberKind : uint8_t { kBool, kInteger, kFloat };

/// The tensor's type, unless that is of a lower kind than the number. An integer is then int64, and a float
/// is float64.
TADPOLE_API DataType number_type(NumberKind kind, DataType beside);

/// A bool, an integer or a float that has no element type yet.
class TADPOLE_API PlainNumber {
 public:
  template <typename T>
  requires std::is_arithmetic_v<T> PlainNumber(T value)  // NOLINT(google-explicit-constructor)
      : value_(static_cast<Widest<T>>(value)) {}

  /// A scalar of number_type on the tensor's device. A float type may round the number, but not to zero or
  /// infinity; any other type must hold it.
  NDArray beside(const NDArray& tensor) const;

 private:
  template <typename T>
  using Widest =
      std::conditional_t<std::is_floating_point_v<T>, double,
                         std::conditional_t<std::is_same_v<T, bool>, bool,
                                            std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>;

  std::variant<bool, int64_t, uint64_t, double> value_;
};

}  // namespace tadpole
