// What the functions of tadpole/ops.h are made of. They are inline, so the library holds no code for each op.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tadpole/export.h"
#include "tadpole/ndarray.h"
#include "tadpole/number.h"
#include "tadpole/op.h"

namespace tadpole {

/// How much to add before and after each axis. Negative amounts crop, first.
using Paddings = std::vector<std::pair<int64_t, int64_t>>;

/// An input that the op reads on the CPU. A number becomes a scalar there that holds it exactly.
class ArrayOrNumber {
 public:
  ArrayOrNumber(NDArray array) : array_(std::move(array)) {}  // NOLINT(google-explicit-constructor)

  template <typename T>
  requires std::is_arithmetic_v<T> ArrayOrNumber(T number)  // NOLINT(google-explicit-constructor)
      : array_(NDArray::scalar<Stored<T>>(number)) {}

  const NDArray& array() const { return array_; }

 private:
  /// Even a selective build has int64.
  template <typename T>
  using Stored = std::conditional_t<
      std::is_floating_point_v<T> || std::is_same_v<T, bool>, T,
      std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == sizeof(uint64_t), uint64_t, int64_t>>;

  NDArray array_;
};

namespace detail {

/// The first field of an options struct. Not even {} converts to it, so the others can only be given by name.
struct ByName {
  explicit ByName() = default;
};

struct NamedArgument {
  const char* name;
  std::optional<ArgumentValue> value;
};

/// A call of a built-in op, in the order of its declaration. It lasts as long as the expression that makes
/// it.
struct TypedCall {
  std::string_view op;
  std::initializer_list<const NDArray*> inputs = {};  ///< Null for a skipped one.
  std::span<const NDArray> input_list = {};
  std::initializer_list<int64_t> ints = {};
  std::span<const int64_t> int_list = {};  ///< In place of `ints`.
  std::initializer_list<double> floats = {};
  std::initializer_list<uint8_t> bools = {};
  std::initializer_list<DataType> types = {};
  std::initializer_list<NamedArgument> named = {};  ///< In place of all the other arguments.
};

/// The op's output, as a view where it can give one.
TADPOLE_API NDArray run_typed(const TypedCall& call);

TADPOLE_API void run_typed(const TypedCall& call, std::initializer_list<NDArray*> outputs);

/// PlainNumber::beside, with the op's name in its errors.
TADPOLE_API NDArray number_beside(std::string_view op, PlainNumber number, const NDArray& tensor);

TADPOLE_API NDArray as_array(const Paddings& paddings);

/// A view, which ops only read.
TADPOLE_API NDArray as_array(const Shape& list);

inline const NDArray* address(const NDArray& input) {
  return &input;
}

inline const NDArray* address(const std::optional<NDArray>& input) {
  return input ? &*input : nullptr;
}

inline const NDArray* address(const std::optional<ArrayOrNumber>& input) {
  return input ? &input->array() : nullptr;
}

}  // namespace detail
}  // namespace tadpole
