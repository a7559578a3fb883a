// Comparisons, boolean ops, arithmetic, functions of one operand and cast.
#include "array/mask_types.h"
#include "array/type_error.h"
#include "helpers/common/arithmetic.h"
#include "helpers/dispatch.h"
#include "helpers/tile_kernels.h"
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
  const char* advice_for_bools = nullptr;  ///< With it, two bools are refused.
};

[[maybe_unused]] constexpr Family kComparisons = {
    ALL_TYPES, true,
    "bool, of the broadcast shape. x and y are compared in the type that they promote to, "
    "and uint64 with a signed type exactly."};
[[maybe_unused]] constexpr Family kBooleans = {kAnyMask, true, "bool, of the broadcast shape."};
[[maybe_unused]] constexpr Family kNumbers = {
    ALL_TYPES, false, "The broadcast shape, in the type that x and y promote to. Integers wrap."};
[[maybe_unused]] constexpr Family kDifferences = {ALL_TYPES, false, kNumbers.result_help,
                                                  "cast one, or use not_equals for exclusive or"};
[[maybe_unused]] constexpr Family kQuotients = {
    ALL_TYPES, false,
    "The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an integer, a "
    "0 in y is an error.",
    "cast one"};
[[maybe_unused]] constexpr Family kExtremes = {ALL_TYPES, false,
                                               "The broadcast shape, in the type that x and y promote to. It "
                                               "is NaN if either is, and x on a tie, also of -0.0 with 0.0."};

[[maybe_unused]] void declare_elementwise(OpBuilder& op,
                                          decltype(detail::OpTraits::kernel) kernel = nullptr) {
  detail::declare_traits(op, {.is_elementwise = true, .kernel = kernel, .axis_order = order_of_operands});
}

[[maybe_unused]] void declare_binary(OpBuilder& op, const Family& family, const char* summary) {
  const bool takes_numbers = family.accepts != kAnyMask;
  op.summary(summary).input("x", family.accepts, "The left operand.");
  if (takes_numbers) op.broadcasts();
  op.input("y", family.accepts, "The right operand; it broadcasts with x.");
  if (takes_numbers) op.broadcasts();
  op.output("out", family.result_help).strides(Strides::kAny).in_place_on_any_input();
}

[[maybe_unused]] OutputShapes binary_shape(const Context& block, const Family& family) {
  const NDArray& x = INPUT_VARIABLE(0);
  const NDArray& y = INPUT_VARIABLE(1);
  if (!family.gives_bool) {
    const OutputShape result = common_shape(x, y);
    REQUIRE_TYPE(result.dtype != DataType::kBool || family.advice_for_bools == nullptr,
                 "x and y are both bool; expected a number (", family.advice_for_bools, ")");
    return {result};
  }
  const bool takes_masks = family.accepts == kAnyMask;
  return {{DataType::kBool, takes_masks ? broadcast_shape({{"x", x}, {"y", y}}) : compared_shape(x, y)}};
}

[[maybe_unused]] void declare_unary(OpBuilder& op, TypeSet accepts, const char* summary) {
  op.summary(summary)
      .input("x", accepts, "The values.")
      .output("out", "The type and shape of x.")
      .strides(Strides::kAny);
}

}  // namespace

#define BINARY_OP(NAME, FAMILY, HELPER, OPERATION, SUMMARY)                               \
  DECLARE_TYPES(NAME) {                                                                   \
    declare_binary(op, FAMILY, SUMMARY);                                                  \
    const auto kernel = [](helpers::Inputs inputs, DataType result) {                     \
      return helpers::HELPER##_kernel(OPERATION, inputs, result);                         \
    };                                                                                    \
    declare_elementwise(op, kernel);                                                      \
  }                                                                                       \
  DECLARE_SHAPE_FN(NAME) {                                                                \
    return binary_shape(block, FAMILY);                                                   \
  }                                                                                       \
  CUSTOM_OP_IMPL(NAME, 2, 1, true, 0, 0) {                                                \
    helpers::HELPER(OPERATION, INPUT_VARIABLE(0), INPUT_VARIABLE(1), OUTPUT_VARIABLE(0)); \
  }

#define UNARY_OP(NAME, TYPES, FUNCTION, SUMMARY)                            \
  DECLARE_TYPES(NAME) {                                                     \
    declare_unary(op, TYPES, SUMMARY);                                      \
    const auto kernel = [](helpers::Inputs /*inputs*/, DataType result) {   \
      return helpers::unary_kernel(Unary::FUNCTION, result);                \
    };                                                                      \
    declare_elementwise(op, kernel);                                        \
  }                                                                         \
  DECLARE_SHAPE_FN(NAME) {                                                  \
    return {{INPUT_VARIABLE(0).dtype(), INPUT_VARIABLE(0).shape()}};        \
  }                                                                         \
  CUSTOM_OP_IMPL(NAME, 1, 1, true, 0, 0) {                                  \
    helpers::unary(Unary::FUNCTION, INPUT_VARIABLE(0), OUTPUT_VARIABLE(0)); \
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
BINARY_OP(subtract, kDifferences, arithmetic, kSubtract, "Subtracts y from x. They cannot both be bool.")
#endif

#if NOT_EXCLUDED(OP_divide)
BINARY_OP(divide, kQuotients, arithmetic, kDivide,
          "Divides x by y. A quotient of integers is truncated toward zero.")
#endif

#if NOT_EXCLUDED(OP_remainder)
BINARY_OP(remainder, kQuotients, arithmetic, kRemainder,
          "What is left of x / y, with the sign of y, as Python's % has it.")
#endif

#if NOT_EXCLUDED(OP_fmod)
BINARY_OP(fmod, kQuotients, arithmetic, kFmod,
          "What is left of x / y, with the sign of x, as C's % and fmod have it.")
#endif

#if NOT_EXCLUDED(OP_minimum)
BINARY_OP(minimum, kExtremes, arithmetic, kMinimum, "The smaller of x and y. For two bools it is and.")
#endif

#if NOT_EXCLUDED(OP_maximum)
BINARY_OP(maximum, kExtremes, arithmetic, kMaximum, "The larger of x and y. For two bools it is or.")
#endif

#if NOT_EXCLUDED(OP_abs)
UNARY_OP(abs, NUMERIC_TYPES, kAbs, "The absolute value. The lowest signed integer stays as it is.")
#endif

#if NOT_EXCLUDED(OP_negative)
UNARY_OP(negative, NUMERIC_TYPES, kNegative, "Negates x. Integers wrap.")
#endif

#if NOT_EXCLUDED(OP_exp)
UNARY_OP(exp, FLOAT_TYPES, kExp, "e to the power of x.")
#endif

#if NOT_EXCLUDED(OP_log)
UNARY_OP(log, FLOAT_TYPES, kLog, "The natural logarithm; -inf for 0, and NaN below it.")
#endif

#if NOT_EXCLUDED(OP_sqrt)
UNARY_OP(sqrt, FLOAT_TYPES, kSqrt, "The square root; NaN below 0.")
#endif

#if NOT_EXCLUDED(OP_sigmoid)
UNARY_OP(sigmoid, FLOAT_TYPES, kSigmoid, "The logistic function, 1 / (1 + exp(-x)).")
#endif

#if NOT_EXCLUDED(OP_boolean_not)
DECLARE_TYPES(boolean_not) {
  op.summary("Whether the mask is false.")
      .input("x", kAnyMask, "The mask.")
      .output("out", "bool, of the shape of x.")
      .strides(Strides::kAny);
  declare_elementwise(op);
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
  declare_elementwise(op);
}

DECLARE_SHAPE_FN(cast) {
  return {{D_ARG("dtype"), INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(cast, 1, 1, true, 0, 0) {
  helpers::copy(INPUT_VARIABLE(0), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
