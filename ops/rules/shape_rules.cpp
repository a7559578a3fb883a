#include "ops/rules/shape_rules.h"

#include <string>

#include "array/shape_math.h"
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

OutputShape where_shape(const NDArray& cond, const NDArray& x, const NDArray& y) {
  return {promote_types(x.dtype(), y.dtype()), broadcast_shape({{"cond", cond}, {"x", x}, {"y", y}})};
}

int64_t counted_length(const Context& block, FunctionRef<int64_t()> count) {
  detail::AssumedCount* assumed = detail::Execution::assumed_count(block);
  if (assumed == nullptr) return count();
  assumed->was_used = true;
  return assumed->value;
}

void require_mask_fits(const Shape& mask, const Shape& x, int first) {
  const int last = first + mask.rank();
  REQUIRE_TRUE(last <= x.rank() && x.axes(first, last) == mask, "mask has shape ", mask,
               "; expected it to match the shape of x, ", x, ", from axis ", first, " on");
}

}  // namespace tadpole::ops
