#include "ops/rules/shape_rules.h"

#include <string>

#include "array/axis_order.h"
#include "array/shape_math.h"
#include "helpers/common/mixed_signs.h"
#include "ops/framework/execution.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

Shape broadcast_shape(std::initializer_list<NamedInput> inputs) {
  Shape shape = inputs.begin()->array.shape();
  for (const NamedInput* input = inputs.begin() + 1; input != inputs.end(); ++input) {
    if (shape == input->array.shape() || broadcast_with(shape, input->array.shape())) continue;
    std::string shapes;
    for (const auto& [name, array] : inputs) {
      shapes += detail::join_text(shapes.empty() ? "" : ", ", name, " ", array.shape());
    }
    fail(ErrorCode::kInvalidArgument, "the shapes do not broadcast: ", shapes);
  }
  return shape;
}

OutputShape common_shape(const NDArray& x, const NDArray& y) {
  const DataType common = promote_types(x.dtype(), y.dtype());
  // A selective build may lack a type that is neither an input's nor the output's.
  if (!is_built(common)) detail::fail_dispatch(common, ALL_TYPES);
  return {common, broadcast_shape({{"x", x}, {"y", y}})};
}

Shape compared_shape(const NDArray& x, const NDArray& y) {
  if (lack_common_type(x.dtype(), y.dtype())) return broadcast_shape({{"x", x}, {"y", y}});
  return common_shape(x, y).shape;
}

Shape order_of_operands(Context& block) {
  detail::InlineVector<const NDArray*, detail::kMaxInputs> operands;
  while (operands.size() < block.num_inputs()) operands.push_back(&block.input(operands.size()));
  return axis_order_of(operands);
}

int64_t counted_length(const Context& block, FunctionRef<int64_t()> count) {
  detail::AssumedCount* assumed = detail::Execution::assumed_count(block);
  if (assumed == nullptr) return count();
  assumed->was_used = true;
  return assumed->value;
}

OutputShape select_shape(const Context& block, int axis) {
  const NDArray& cond = INPUT_VARIABLE(0);
  const NDArray& x = INPUT_VARIABLE(1);
  const NDArray& y = INPUT_VARIABLE(2);
  REQUIRE_TRUE(x.shape() == y.shape(), "y has shape ", y.shape(), "; expected the shape of x, ", x.shape());
  const int64_t rows = x.rank() == 0 ? 1 : x.shape()[axis];
  REQUIRE_TRUE(cond.shape() == x.shape() || cond.size() == 1 || cond.size() == rows, "cond has shape ",
               cond.shape(), "; expected the shape of x, ", x.shape(), ", or 1 element, or ", rows,
               " elements (the length of axis ", axis, ")");
  return {promote_types(x.dtype(), y.dtype()), x.shape()};
}

}  // namespace tadpole::ops
