#include <optional>

#include "helpers/common/scalar_bits.h"
#include "helpers/dispatch.h"
#include "ops/rules/index_rules.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

// A selective build may use none of these.

[[maybe_unused]] void declare_fill(OpBuilder& op) {
  op.optional_input(
        "fill", ALL_TYPES,
        "One element, given for each index outside 0 to n - 1. Without it, -1 means the last item, "
        "so pass it if the indices may be padded with -1. An integer or bool x must be able to hold "
        "it.")
      .numbers_like("x")
      .read_on_cpu();
}

/// The element is in the low bytes.
[[maybe_unused]] std::optional<uint64_t> fill_bits(const Context& block) {
  if (!block.has_input(2)) return std::nullopt;
  const ExactScalar fill(INPUT_VARIABLE(2), INPUT_VARIABLE(0).dtype(), "fill");
  return scalar_bits(fill.array());
}

[[maybe_unused]] OutputShapes picked(const Context& block, const Shape& shape) {
  if (block.has_input(2)) {
    require_one_element(INPUT_VARIABLE(2), "fill");
    if (INPUT_VARIABLE(2).has_values()) fill_bits(block);
  }
  return {{INPUT_VARIABLE(0).dtype(), shape}};
}

}  // namespace

#if NOT_EXCLUDED(OP_gather)
DECLARE_TYPES(gather) {
  op.summary("Picks slices of x along one axis.")
      .input("x", ALL_TYPES, "The values.")
      .input("indices", INTEGER_TYPES,
             "Positions along the axis, in any shape. Without fill, negative ones count from the end.")
      .int_arg("axis", 0, "The axis of x to pick along.")
      .output("out", "The shape of x, with the axis replaced by the shape of indices.")
      .strides(Strides::kAny);
  declare_fill(op);
}

DECLARE_SHAPE_FN(gather) {
  return picked(block, slices_shape(block));
}

CUSTOM_OP_IMPL(gather, 2, 1, false, 0, 0) {
  helpers::gather(INPUT_VARIABLE(0), INPUT_VARIABLE(1), indexed_axis(block), fill_bits(block),
                  OUTPUT_VARIABLE(0), on_failure(block));
}

DECLARE_SYN(index_select, gather);
DECLARE_SYN(take, gather);
#endif

#if NOT_EXCLUDED(OP_gather_elements)
DECLARE_TYPES(gather_elements) {
  op.summary("Picks one element of x for each index: along axis 1, out[i, j] = x[i, indices[i, j]].")
      .input("x", ALL_TYPES, "The values.")
      .input("indices", INTEGER_TYPES,
             "Positions along the axis. It has the rank of x, and is at most as long as x on every other "
             "axis.")
      .int_arg("axis", 0, "The axis of x to pick along.")
      .output("out", "The type of x and the shape of indices.")
      .strides(Strides::kAny);
  declare_fill(op);
}

DECLARE_SHAPE_FN(gather_elements) {
  require_element_indices(block);
  return picked(block, INPUT_VARIABLE(1).shape());
}

CUSTOM_OP_IMPL(gather_elements, 2, 1, false, 0, 0) {
  helpers::gather_elements(INPUT_VARIABLE(0), INPUT_VARIABLE(1), indexed_axis(block), fill_bits(block),
                           OUTPUT_VARIABLE(0), on_failure(block));
}
#endif

#if NOT_EXCLUDED(OP_gather_nd)
DECLARE_TYPES(gather_nd) {
  op.summary("Picks elements or slices of x by their coordinates.")
      .input("x", ALL_TYPES, "The values.")
      .input("indices", INTEGER_TYPES,
             "Its last axis holds coordinates on the first axes of x after the batch.")
      .int_arg("batch_dims", 0, "How many leading axes x and indices share.")
      .output("out", "The shape of indices without its last axis, then the axes of x that are not indexed.")
      .strides(Strides::kAny);
  declare_fill(op);
}

DECLARE_SHAPE_FN(gather_nd) {
  return picked(block, tuple_slices_shape(block, INT_ARG("batch_dims")));
}

CUSTOM_OP_IMPL(gather_nd, 2, 1, false, 0, 0) {
  helpers::gather_nd(INPUT_VARIABLE(0), INPUT_VARIABLE(1), static_cast<int>(INT_ARG("batch_dims")),
                     fill_bits(block), OUTPUT_VARIABLE(0), on_failure(block));
}
#endif

}  // namespace tadpole::ops
