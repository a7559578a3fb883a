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

/// The shape of a comparison, whose operands need no common type if both are integers.
Shape compared_shape(const NDArray& x, const NDArray& y);

/// The trait axis_order of an element-wise op.
Shape order_of_operands(Context& block);

/// A length that depends on the values of the op's mask, or else of its last input. As a graph loads there
/// are none, and the planner supplies a number instead, so that it can infer the shapes that follow.
int64_t counted_length(const Context& block, FunctionRef<int64_t()> count);

/// The shape rule of select, whose inputs are cond, x and y. A row mask runs along `axis`.
OutputShape select_shape(const Context& block, int axis);

}  // namespace tadpole::ops
