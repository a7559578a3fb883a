// Comparisons, boolean ops, arithmetic and cast.
#include "array/mask_types.h"
#include "array/type_error.h"
#include "helpers/common/arithmetic.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

using enum Arithmetic;
using enum Comparison;

/// What the ops of one family have in common.
struct Family {
  TypeSet accepts;
  bool gives_bool;
  const char* result_help;
};

[[maybe_unused]] constexpr Family kComparisons = {
    ALL_TYPES, true,
    "bool, of the broadcast shape. x and y are compared in the type that they promote to, "
    "and uint64 with a signed type exactly."};
[[maybe_unused]] constexpr Family kBooleans = {kAnyMask, true, "bool, of the broadcast shape."};
[[maybe_unused]] constexpr Family kNumbers = {
    ALL_TYPES, false, "The broadcast shape, in the type that x and y promote to. Integers wrap."};

[[maybe_unused]] void declare_binary(OpBuilder& op, const Family& family, const char* summary) {
  const bool takes_numbers = family.accepts != kAnyMask;
  op.summary(summary).input("x", family.accepts, "The left operand.");
  if (takes_numbers) op.broadcasts();
  op.input("y", family.accepts, "The right operand; it broadcasts with x.");
  if (takes_numbers) op.broadcasts();
  op.output("out", family.result_help).strides(Strides::kAny).in_place_on_any_input();
}

[[maybe_unused]] detail::OpTraits traits_of(Comparison comparison) {
  return {.is_elementwise = true, .comparison = comparison};
}

[[maybe_unused]] detail::OpTraits traits_of(Arithmetic /*operation*/) {
  return {.is_elementwise = true};
}

[[maybe_unused]] OutputShapes binary_shape(const Context& block, const Family& family) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& y = INPUT_VARIABLE(1);
  if (!family.gives_bool) return {common_shape(x, y)};
  const bool takes_masks = family.accepts == kAnyMask;
  return {{DataType::kBool, takes_masks ? broadcast_shape({{"x", x}, {"y", y}}) : compared_shape(x, y)}};
}

}  // namespace

#define BINARY_OP(NAME, FAMILY, HELPER, OPERATION, SUMMARY)                               \
  DECLARE_TYPES(NAME) {                                                                   \
    declare_binary(op, FAMILY, SUMMARY);                                                  \
    detail::declare_traits(op, traits_of(OPERATION));                                     \
  }                                                                                       \
  DECLARE_SHAPE_FN(NAME) {                                                                \
    return binary_shape(block, FAMILY);                                                   \
  }                                                                                       \
  CUSTOM_OP_IMPL(NAME, 2, 1, true, 0, 0) {                                                \
    helpers::HELPER(OPERATION, INPUT_VARIABLE(0), INPUT_VARIABLE(1), OUTPUT_VARIABLE(0)); \
  }

#if NOT_EXCLUDED(OP_greater)
BINARY_OP(greater, kComparisons, compare, kGreater, "Whether x > y; false if either is NaN.")
#endif

#if NOT_EXCLUDED(OP_greater_equal)
BINARY_OP(greater_equal, kComparisons, compare, kGreaterEqual, "Whether x >= y; false if either is NaN.")
#endif

#if NOT_EXCLUDED(OP_less)
BINARY_OP(less, kComparisons, compare, kLess, "Whether x < y; false if either is NaN.")
#endif

#if NOT_EXCLUDED(OP_less_equal)
BINARY_OP(less_equal, kComparisons, compare, kLessEqual, "Whether x <= y; false if either is NaN.")
#endif

#if NOT_EXCLUDED(OP_equals)
BINARY_OP(equals, kComparisons, compare, kEqual, "Whether x == y; false if either is NaN.")
#endif

#if NOT_EXCLUDED(OP_not_equals)
BINARY_OP(not_equals, kComparisons, compare, kNotEqual, "Whether x != y; true if either is NaN.")
#endif

#if NOT_EXCLUDED(OP_boolean_and)
BINARY_OP(boolean_and, kBooleans, arithmetic, kMultiply, "Whether both masks are true.")
#endif

#if NOT_EXCLUDED(OP_boolean_or)
BINARY_OP(boolean_or, kBooleans, arithmetic, kAdd, "Whether either mask is true.")
#endif

#if NOT_EXCLUDED(OP_add)
BINARY_OP(add, kNumbers, arithmetic, kAdd, "Adds x and y. Two bools add as or.")
#endif

#if NOT_EXCLUDED(OP_multiply)
BINARY_OP(multiply, kNumbers, arithmetic, kMultiply, "Multiplies x by y. Two bools multiply as and.")
#endif

#if NOT_EXCLUDED(OP_subtract)
DECLARE_TYPES(subtract) {
  declare_binary(op, kNumbers, "Subtracts y from x. They cannot both be bool.");
}

DECLARE_SHAPE_FN(subtract) {
  const OutputShapes shapes = binary_shape(block, kNumbers);
  REQUIRE_TYPE(shapes[0].dtype != DataType::kBool,
               "x and y are both bool; expected a number (cast one, or use not_equals for exclusive or)");
  return shapes;
}

CUSTOM_OP_IMPL(subtract, 2, 1, true, 0, 0) {
  helpers::arithmetic(kSubtract, INPUT_VARIABLE(0), INPUT_VARIABLE(1), OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_boolean_not)
DECLARE_TYPES(boolean_not) {
  op.summary("Whether the mask is false.")
      .input("x", kAnyMask, "The mask.")
      .output("out", "bool, of the shape of x.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(boolean_not) {
  return {{DataType::kBool, INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(boolean_not, 1, 1, true, 0, 0) {
  helpers::boolean_not(INPUT_VARIABLE(0), OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_cast)
DECLARE_TYPES(cast) {
  op.summary("Converts each element to another type.")
      .input("x", ALL_TYPES, "The values.")
      .arg(ParameterKind::kType, "dtype", Presence::kRequired, "The type of the result.")
      .output("out",
              "The shape of x. Floats round to nearest even; a float becomes an integer by truncating and "
              "saturating, with NaN as 0; integers wrap.")
      .strides(Strides::kAny);
}

DECLARE_SHAPE_FN(cast) {
  return {{D_ARG("dtype"), INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(cast, 1, 1, true, 0, 0) {
  helpers::copy(INPUT_VARIABLE(0), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
