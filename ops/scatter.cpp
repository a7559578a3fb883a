#include <algorithm>

#include "array/type_error.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/choices.h"
#include "ops/rules/index_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

// A selective build may use none of these.

[[maybe_unused]] OpBuilder& declare_operands(OpBuilder& op, TypeSet types, const char* indices,
                                             const char* updates) {
  detail::declare_traits(op, {.updates_input = true});
  return op.input("x", types, "The values before the updates.")
      .numbers_like("updates")
      .input("indices", INTEGER_TYPES, indices)
      .input("updates", types, updates)
      .numbers_like("x")
      .bool_arg(
          "skip_outside", false,
          "Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set "
          "it if the indices may be padded with -1.")
      .output("out", "x after the updates, applied in the order of indices. It may be x itself.")
      .strides(Strides::kAny);
}

[[maybe_unused]] void declare_slices(OpBuilder& op, const char* summary, TypeSet types) {
  declare_operands(
      op.summary(summary), types,
      "Positions along the axis, in any shape. Without skip_outside, negative ones count from the end.",
      "The type of x. It is one element, or broadcasts to the shape that gather would give.")
      .int_arg("axis", 0, "The axis of x that indices points into.");
}

[[maybe_unused]] OpBuilder& declare_tuples(OpBuilder& op, const char* summary) {
  return declare_operands(
      op.summary(summary), ALL_TYPES, "Its last axis holds coordinates on the first axes of x.",
      "The type of x. It is one element, or broadcasts to the shape that gather_nd would give.");
}

[[maybe_unused]] constexpr Choices<Reduction, 6> kReductions{"reduction",
                                                             "ScatterReduction",
                                                             {{"assign", Reduction::kAssign},
                                                              {"add", Reduction::kAdd},
                                                              {"mul", Reduction::kMul},
                                                              {"min", Reduction::kMin},
                                                              {"max", Reduction::kMax},
                                                              {"mean", Reduction::kMean}}};

[[maybe_unused]] void declare_reduction(OpBuilder& op) {
  kReductions.declare(op,
                      "How an update meets the value that is there. A mean counts that value too, rounds "
                      "integers down, and refuses bool.");
}

[[maybe_unused]] void require_reducible(const Context& block) {
  REQUIRE_TYPE(kReductions.of(block) != Reduction::kMean || INPUT_VARIABLE(0).dtype() != DataType::kBool,
               "x is bool; expected a number type for reduction 5 (mean)");
}

[[maybe_unused]] bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.rank() <= to.rank() &&
         std::equal(from.begin(), from.end(), to.end() - from.rank(),
                    [](int64_t length, int64_t wanted) { return length == wanted || length == 1; });
}

[[maybe_unused]] NDArray updates_in(const Context& block, const Shape& picked) {
  const NDArray& updates = INPUT_VARIABLE(2);
  if (updates.shape() == picked) return updates;
  return (updates.size() == 1 ? updates.view({}, {}) : updates).broadcast_to(picked);
}

[[maybe_unused]] OutputShapes updated_x(const Context& block) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& updates = INPUT_VARIABLE(2);
  REQUIRE_TYPE(updates.dtype() == x.dtype(), "updates is ", updates.dtype(), "; expected the type of x, ",
               x.dtype());
  return {{x.dtype(), x.shape()}};
}

[[maybe_unused]] OutputShapes updated_x(const Context& block, const Shape& picked) {
  const Shape& updates = INPUT_VARIABLE(2).shape();
  REQUIRE_TRUE(INPUT_VARIABLE(2).size() == 1 || broadcasts_to(updates, picked), "updates has shape ", updates,
               "; expected one element, or a shape that broadcasts to ", picked, " for x of shape ",
               INPUT_VARIABLE(0).shape(), " and indices of shape ", INPUT_VARIABLE(1).shape());
  return updated_x(block);
}

[[maybe_unused]] void update_slices(const Context& block, Reduction reduction) {
  helpers::scatter(INPUT_VARIABLE(0), INPUT_VARIABLE(1), updates_in(block, slices_shape(block)),
                   indexed_axis(block), reduction, B_ARG("skip_outside"), OUTPUT_VARIABLE(0),
                   on_failure(block));
}

[[maybe_unused]] void update_tuples(const Context& block, Reduction reduction) {
  helpers::scatter_nd(INPUT_VARIABLE(0), INPUT_VARIABLE(1), updates_in(block, tuple_slices_shape(block, 0)),
                      reduction, B_ARG("skip_outside"), OUTPUT_VARIABLE(0), on_failure(block));
}

}  // namespace

#define SLICE_SCATTER_OP(NAME, REDUCTION, TYPES, SUMMARY) \
  DECLARE_TYPES(NAME) {                                   \
    declare_slices(op, SUMMARY, TYPES);                   \
  }                                                       \
  DECLARE_SHAPE_FN(NAME) {                                \
    return updated_x(block, slices_shape(block));         \
  }                                                       \
  CUSTOM_OP_IMPL(NAME, 3, 1, true, 0, 0) {                \
    update_slices(block, Reduction::REDUCTION);           \
  }

#if NOT_EXCLUDED(OP_scatter_upd)
SLICE_SCATTER_OP(scatter_upd, kAssign, ALL_TYPES,
                 "Replaces slices of x. Of several updates to one slice, the last stays.")
#endif

#if NOT_EXCLUDED(OP_scatter_add)
SLICE_SCATTER_OP(scatter_add, kAdd, ALL_TYPES, "Adds updates to slices of x.")
#endif

#if NOT_EXCLUDED(OP_scatter_sub)
SLICE_SCATTER_OP(scatter_sub, kSub, NUMERIC_TYPES, "Subtracts updates from slices of x.")
#endif

#if NOT_EXCLUDED(OP_scatter_mul)
SLICE_SCATTER_OP(scatter_mul, kMul, ALL_TYPES, "Multiplies slices of x by updates.")
#endif

#if NOT_EXCLUDED(OP_scatter_min)
SLICE_SCATTER_OP(scatter_min, kMin, ALL_TYPES,
                 "Lowers slices of x to the updates that are smaller. A NaN wins.")
#endif

#if NOT_EXCLUDED(OP_scatter_max)
SLICE_SCATTER_OP(scatter_max, kMax, ALL_TYPES,
                 "Raises slices of x to the updates that are larger. A NaN wins.")
#endif

#if NOT_EXCLUDED(OP_scatter_elements)
DECLARE_TYPES(scatter_elements) {
  op.summary("Updates one element of x for each index: along axis 1, out[i, indices[i, j]] = updates[i, j].");
  declare_operands(
      op, ALL_TYPES,
      "Positions along the axis. It has the rank of x, and is at most as long as x on every other "
      "axis.",
      "The type of x. It is one element, or at least as long as indices on each axis.")
      .int_arg("axis", 0, "The axis of x that indices points into.");
  declare_reduction(op);
}

DECLARE_SHAPE_FN(scatter_elements) {
  const Shape& indices = INPUT_VARIABLE(1).shape();
  const Shape& updates = INPUT_VARIABLE(2).shape();
  require_element_indices(block);
  require_reducible(block);
  if (INPUT_VARIABLE(2).size() == 1) return updated_x(block);
  REQUIRE_TRUE(updates.rank() == indices.rank(), "updates has shape ", updates,
               "; expected one element, or the rank of indices, ", indices);
  for (int axis = 0; axis < indices.rank(); ++axis) {
    REQUIRE_TRUE(updates[axis] >= indices[axis], "updates has shape ", updates,
                 "; expected it to be at least as long as indices, ", indices, ", on axis ", axis);
  }
  return updated_x(block);
}

CUSTOM_OP_IMPL(scatter_elements, 3, 1, true, 0, 0) {
  const NDArray& indices = INPUT_VARIABLE(1);
  const NDArray& updates = INPUT_VARIABLE(2);
  helpers::scatter_elements(INPUT_VARIABLE(0), indices,
                            updates.size() == 1 ? updates_in(block, indices.shape()) : updates,
                            indexed_axis(block), kReductions.of(block), B_ARG("skip_outside"),
                            OUTPUT_VARIABLE(0), on_failure(block));
}
#endif

#if NOT_EXCLUDED(OP_scatter_nd_update)
DECLARE_TYPES(scatter_nd_update) {
  declare_reduction(declare_tuples(op, "Updates elements or slices of x by their coordinates."));
}

DECLARE_SHAPE_FN(scatter_nd_update) {
  require_reducible(block);
  return updated_x(block, tuple_slices_shape(block, 0));
}

CUSTOM_OP_IMPL(scatter_nd_update, 3, 1, true, 0, 0) {
  update_tuples(block, kReductions.of(block));
}
#endif

#if NOT_EXCLUDED(OP_scatter_nd_add)
DECLARE_TYPES(scatter_nd_add) {
  declare_tuples(op, "Adds updates to elements or slices of x by their coordinates.");
}

DECLARE_SHAPE_FN(scatter_nd_add) {
  return updated_x(block, tuple_slices_shape(block, 0));
}

CUSTOM_OP_IMPL(scatter_nd_add, 3, 1, true, 0, 0) {
  update_tuples(block, Reduction::kAdd);
}
#endif

}  // namespace tadpole::ops
