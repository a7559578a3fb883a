// Small inputs that stand for arguments: k, a depth, paddings, a fill value.
#pragma once

#include <string_view>

#include "tadpole/op_declaration.h"

namespace tadpole::ops {

using IntegerList = detail::InlineVector<int64_t, size_t{4} * kMaxRank>;

/// The elements of an integer input, in C order. `name` is for messages.
IntegerList integer_values(const Context& block, size_t input, std::string_view name);

/// The one element of an integer input.
int64_t integer_value(const Context& block, size_t input, std::string_view name);

/// The one element of an input of any type.
double float_value(const Context& block, size_t input, std::string_view name);

void require_one_element(const NDArray& array, std::string_view name);

/// One value in a given type, held without allocating. A float type rounds it; an integer type or bool must
/// hold it exactly, or the constructor throws.
class ExactScalar {
 public:
  ExactScalar(const NDArray& value, DataType dtype, std::string_view name);
  ExactScalar(double value, DataType dtype, std::string_view name);
  ExactScalar(const ExactScalar&) = delete;
  ExactScalar& operator=(const ExactScalar&) = delete;
  ~ExactScalar() = default;

  /// Of rank 0. It lives as long as this object and the array that it was made from.
  const NDArray& array() const { return array_; }

 private:
  uint64_t storage_ = 0;
  NDArray array_;
};

}  // namespace tadpole::ops
