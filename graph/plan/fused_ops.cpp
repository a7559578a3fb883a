#include "graph/plan/fused_ops.h"

#include <algorithm>
#include <array>

#include "array/shape_math.h"
#include "helpers/fused_compare.h"
#include "ops/rules/shape_rules.h"
#include "runtime/lazy.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::graph {
namespace {

/// In the order of Comparison.
constexpr std::array<std::string_view, 6> kComparisons = {"greater",    "greater_equal", "less",
                                                          "less_equal", "equals",        "not_equals"};

[[maybe_unused]] OpBuilder& declare_comparison(OpBuilder& op) {
  return op.input("a", ALL_TYPES, "The comparison's left operand.")
      .input("b", ALL_TYPES, "Its right operand.")
      .arg(ParameterKind::kInt, "comparison", Presence::kRequired, "A Comparison.")
      .output("out", "The consumer's result.")
      .strides(Strides::kAny)
      .runs_on_cuda();
}

/// Checks inputs `first` and `first` + 1 as the comparison itself would.
Shape mask_shape(const Context& block, size_t first) {
  return ops::common_shape(block.input(first), block.input(first + 1)).shape;
}

[[maybe_unused]] Compared compared(const Context& block, size_t first) {
  return {static_cast<Comparison>(INT_ARG(0)), block.input(first), block.input(first + 1),
          NDArray::placeholder(DataType::kBool, mask_shape(block, first))};
}

[[maybe_unused]] const helpers::PackedMask& true_elements(Context& block, size_t first) {
  return block.once([&] {
    block.input_values(first);
    block.input_values(first + 1);
    return helpers::pack_compared(compared(block, first));
  });
}

struct FusedWhere {
  static constexpr const char* kName = "compare+where";
  static constexpr int kInputs = 4;

  static void declare(OpBuilder& op) {
    declare_comparison(op).input("x", ALL_TYPES, "As for where.").input("y", ALL_TYPES, "As for where.");
  }

  static OutputShapes shape(Context& block) {
    return {ops::where_shape(compared(block, 0).mask, INPUT_VARIABLE(2), INPUT_VARIABLE(3))};
  }

  static void body(Context& block) {
    helpers::where_compared(compared(block, 0), INPUT_VARIABLE(2), INPUT_VARIABLE(3), OUTPUT_VARIABLE(0));
  }
};

struct FusedNonzero {
  static constexpr const char* kName = "compare+nonzero";
  static constexpr int kInputs = 2;

  static void declare(OpBuilder& op) {
    declare_comparison(op).int_arg("size", -1, "As for nonzero.").int_arg("fill", -1, "As for nonzero.");
  }

  static OutputShapes shape(Context& block) {
    const int rank = mask_shape(block, 0).rank();
    const int64_t size = INT_ARG("size");
    return {{DataType::kInt64, {size >= 0 ? size : helpers::count_hits(true_elements(block, 0)), rank}}};
  }

  static void body(Context& block) {
    const auto list = [&](const helpers::PackedMask& mask) {
      helpers::nonzero(mask, mask_shape(block, 0), INT_ARG("fill"), OUTPUT_VARIABLE(0));
    };
    if (INT_ARG("size") >= 0) return list(helpers::pack_compared(compared(block, 0)));
    list(true_elements(block, 0));
  }
};

struct FusedBooleanMask {
  static constexpr const char* kName = "compare+boolean_mask";
  static constexpr int kInputs = 3;

  static void declare(OpBuilder& op) {
    declare_comparison(op.input("x", ALL_TYPES, "As for boolean_mask."))
        .int_arg("axis", 0, "As for boolean_mask.");
  }

  static OutputShapes shape(Context& block) {
    const NDArray& x = INPUT_VARIABLE(0);
    const Shape mask = mask_shape(block, 1);
    const int first = block.axis_arg("axis", x.rank());
    ops::require_mask_fits(mask, x.shape(), first);
    return {{x.dtype(),
             splice(x.shape(), first, first + mask.rank(), {helpers::count_hits(true_elements(block, 1))})}};
  }

  static void body(Context& block) {
    const NDArray& x = INPUT_VARIABLE(0);
    const int first = block.axis_arg("axis", x.rank());
    const int last = first + mask_shape(block, 1).rank();
    helpers::boolean_mask(x, true_elements(block, 1), first, last, OUTPUT_VARIABLE(0));
  }
};

/// Never destroyed: a graph may run during exit.
template <typename Fused>
const detail::OpDefinition* definition_of() {
  static std::atomic<const detail::OpDefinition*> kept;
  std::unique_ptr<const detail::OpDefinition> made;
  const detail::OpDefinition* op = lazily(kept, [&] {
    made = std::make_unique<detail::OpDefinition>(detail::define_op(
        {Fused::kName, Fused::kInputs, 1, false, 0, 1, Fused::declare, Fused::shape, Fused::body, true}));
    return made.get();
  });
  return op == made.get() ? made.release() : op;
}

}  // namespace

Fusion find_fusion(const detail::OpDefinition& producer, const detail::OpDefinition& consumer) {
  const int64_t comparison = std::ranges::find(kComparisons, producer.name) - kComparisons.begin();
  if (comparison == std::ssize(kComparisons) || !producer.signature.built_in ||
      !consumer.signature.built_in) {
    return {};
  }
#if NOT_EXCLUDED(OP_where)
  if (consumer.name == "where") return {definition_of<FusedWhere>(), 0, comparison};
#endif
#if NOT_EXCLUDED(OP_nonzero)
  if (consumer.name == "nonzero") return {definition_of<FusedNonzero>(), 0, comparison};
#endif
#if NOT_EXCLUDED(OP_boolean_mask)
  if (consumer.name == "boolean_mask") return {definition_of<FusedBooleanMask>(), 1, comparison};
#endif
  return {};
}

}  // namespace tadpole::graph
