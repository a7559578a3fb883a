// Shape rules that several ops share.
#pragma once

#include <initializer_list>

#include "array/function_ref.h"
#include "tadpole/op_declaration.h"

namespace tadpole::ops {

struct NamedInput {
  const char* name;
  const NDArray& array;
};

/// The shape that all the inputs broadcast to, or an error that names each.
Shape broadcast_shape(std::initializer_list<NamedInput> inputs);

/// The type that the two operands of an element-wise op promote to, and the shape that they broadcast to.
OutputShape common_shape(const NDArray& x, const NDArray& y);

OutputShape where_shape(const NDArray& cond, const NDArray& x, const NDArray& y);

/// A length that depends on the values of the op's last input. As a graph loads there are none, and the
/// planner supplies a number instead, so that it can infer the shapes that follow.
int64_t counted_length(const Context& block, FunctionRef<int64_t()> count);

/// Throws unless `mask` is the shape of the axes of x from `first` on.
void require_mask_fits(const Shape& mask, const Shape& x, int first);

}  // namespace tadpole::ops
