#include "array/shape_math.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

[[maybe_unused]] void declare_search(OpBuilder& op) {
  op.input("x", ALL_TYPES, "The values to search.")
      .arg(ParameterKind::kInt, "axis", Presence::kOptional,
           "The axis to search; without it, all of x in C order.")
      .bool_arg("keep_dims", false, "Keep each searched axis, with length 1.")
      .bool_arg("last_tie", false, "Of equal elements the last wins, not the first.")
      .output("out", "The indices, as int64.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.suits_any_layout = [](auto axis) { return !axis.empty(); }});
}

std::optional<int> searched_axis(const Context& block) {
  if (!block.has_arg(ParameterKind::kInt, "axis")) return std::nullopt;
  return normalize_axis(INT_ARG("axis"), INPUT_VARIABLE(0).rank());
}

[[maybe_unused]] OutputShapes search_shape(const Context& block) {
  const NDArray& x = INPUT_VARIABLE(0);
  const std::optional<int> axis = searched_axis(block);
  const bool keep_dims = B_ARG("keep_dims");
  Shape shape;
  for (int n = 0; n < x.rank(); ++n) {
    const bool searched = !axis || n == *axis;
    REQUIRE_TRUE(!searched || x.shape()[n] != 0, "x has shape ", x.shape(), ", so axis ", n,
                 " is empty; expected at least one element to choose from");
    if (!searched || keep_dims) shape.push_back(searched ? 1 : x.shape()[n]);
  }
  return {{DataType::kInt64, shape}};
}

[[maybe_unused]] void search(const Context& block, SortOrder ranking) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& out = OUTPUT_VARIABLE(0);
  const std::optional<int> axis = searched_axis(block);
  if (!axis || out.rank() == x.rank()) return helpers::arg_extreme(x, axis, ranking, B_ARG("last_tie"), out);
  helpers::arg_extreme(
      x, axis, ranking, B_ARG("last_tie"),
      out.view(splice(out.shape(), *axis, *axis, {1}), splice(out.strides(), *axis, *axis, {0})));
}

}  // namespace

#if NOT_EXCLUDED(OP_argmax)
DECLARE_TYPES(argmax) {
  declare_search(op.summary("The index of the largest element, or of the first NaN."));
}

DECLARE_SHAPE_FN(argmax) {
  return search_shape(block);
}

CUSTOM_OP_IMPL(argmax, 1, 1, false, 0, 0) {
  search(block, SortOrder::kLargest);
}
#endif

#if NOT_EXCLUDED(OP_argmin)
DECLARE_TYPES(argmin) {
  declare_search(op.summary("The index of the smallest element, or of the first NaN."));
}

DECLARE_SHAPE_FN(argmin) {
  return search_shape(block);
}

CUSTOM_OP_IMPL(argmin, 1, 1, false, 0, 0) {
  search(block, SortOrder::kSmallestOrNaN);
}
#endif

}  // namespace tadpole::ops
