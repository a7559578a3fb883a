// Sums, means and extremes along any axes.
#include "array/shape_math.h"
#include "array/tad.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

[[maybe_unused]] void declare_reduction(OpBuilder& op, std::string_view result) {
  op.input("x", ALL_TYPES, "The values.")
      .arg(ParameterKind::kInt, "axes", Presence::kList,
           "The axes to reduce, each once; none reduces them all.")
      .bool_arg("keep_dims", false, "Keep each reduced axis, with length 1.")
      .output("out", result)
      .strides(Strides::kAny);
}

/// A sum along several axes must take its terms in C order.
template <Reduction Kind>
bool reduces_any_layout(std::span<const int64_t> axes) {
  return !is_arithmetic(Kind) || axes.size() == 1;
}

AxisSet reduced_axes(const Context& block) {
  const int rank = INPUT_VARIABLE(0).rank();
  AxisSet axes = 0;
  for (const int64_t given : block.int_list("axes")) {
    const int axis = normalize_axis(given, rank);
    REQUIRE_TRUE((axes >> axis & 1) == 0, "axes names axis ", axis,
                 " twice; expected each axis at most once");
    axes |= AxisSet{1} << axis;
  }
  return axes == 0 ? axis_range(0, rank) : axes;
}

DataType reduced_type(DataType type, Reduction reduction) {
  if (is_float(type) || !is_arithmetic(reduction)) return type;
  if (reduction == Reduction::kAdd) return DataType::kInt64;
  // A selective build may lack it.
  if (!is_built(DataType::kFloat64)) detail::fail_dispatch(DataType::kFloat64, ALL_TYPES);
  return DataType::kFloat64;
}

[[maybe_unused]] OutputShapes reduced_shape(const Context& block, Reduction reduction) {
  const NDArray& x = INPUT_VARIABLE(0);
  const AxisSet axes = reduced_axes(block);
  const bool keep_dims = B_ARG("keep_dims");
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool is_reduced = (axes >> axis & 1) != 0;
    REQUIRE_TRUE(!is_reduced || x.shape()[axis] != 0 || is_arithmetic(reduction), "x has shape ", x.shape(),
                 ", so axis ", axis, " is empty; expected at least one element to choose from");
    if (!is_reduced || keep_dims) shape.push_back(is_reduced ? 1 : x.shape()[axis]);
  }
  return {{reduced_type(x.dtype(), reduction), shape}};
}

[[maybe_unused]] void run_reduction(const Context& block, Reduction reduction) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& out = OUTPUT_VARIABLE(0);
  if (out.size() == 0) return;
  if (out.rank() == x.rank()) return helpers::reduce(reduction, x, out);
  const AxisSet axes = reduced_axes(block);
  Shape shape;
  Shape strides;
  for (int axis = 0, kept = 0; axis < x.rank(); ++axis) {
    const bool is_reduced = (axes >> axis & 1) != 0;
    shape.push_back(is_reduced ? 1 : x.shape()[axis]);
    strides.push_back(is_reduced ? 0 : out.strides()[kept++]);
  }
  helpers::reduce(reduction, x, out.view(shape, strides));
}

}  // namespace

#define REDUCTION_OP(NAME, REDUCTION, SUMMARY, RESULT)                                          \
  DECLARE_TYPES(NAME) {                                                                         \
    declare_reduction(op.summary(SUMMARY), RESULT);                                             \
    detail::declare_traits(op, {.suits_any_layout = reduces_any_layout<Reduction::REDUCTION>}); \
  }                                                                                             \
  DECLARE_SHAPE_FN(NAME) {                                                                      \
    return reduced_shape(block, Reduction::REDUCTION);                                          \
  }                                                                                             \
  CUSTOM_OP_IMPL(NAME, 1, 1, false, 0, 0) {                                                     \
    run_reduction(block, Reduction::REDUCTION);                                                 \
  }

#if NOT_EXCLUDED(OP_reduce_sum)
REDUCTION_OP(reduce_sum, kAdd, "The sum along some axes. The sum of nothing is 0.",
             "The type of x if that is a float, and else int64, which wraps.")
#endif

#if NOT_EXCLUDED(OP_reduce_mean)
REDUCTION_OP(reduce_mean, kMean, "The mean along some axes. The mean of nothing is NaN.",
             "The type of x if that is a float, and else float64.")
#endif

#if NOT_EXCLUDED(OP_reduce_min)
REDUCTION_OP(reduce_min, kMin, "The smallest element along some axes, or NaN if there is one.",
             "The type of x.")
#endif

#if NOT_EXCLUDED(OP_reduce_max)
REDUCTION_OP(reduce_max, kMax, "The largest element along some axes, or NaN if there is one.",
             "The type of x.")
#endif

}  // namespace tadpole::ops
