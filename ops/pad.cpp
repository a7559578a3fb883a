#include <algorithm>
#include <array>

#include "array/axis_order.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/choices.h"
#include "ops/rules/parameter_inputs.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_pad)
namespace {

/// The paddings as a crop and then a growth.
struct PadLayout {
  NDArray kept;
  Shape before;
  Shape padded;
};

constexpr Choices<Padding, 5> kModes{"mode",
                                     "PadMode",
                                     {{"constant", Padding::kConstant},
                                      {"reflect", Padding::kReflect},
                                      {"symmetric", Padding::kSymmetric},
                                      {"edge", Padding::kEdge},
                                      {"wrap", Padding::kWrap}}};

PadLayout layout_of(const Context& block) {
  const NDArray& x = INPUT_VARIABLE(0);
  const Shape expected = {x.rank(), 2};
  REQUIRE_TRUE(INPUT_VARIABLE(1).shape() == expected, "paddings has shape ", INPUT_VARIABLE(1).shape(),
               "; expected ", expected, ", a pair for each axis of x");
  const bool constant = kModes.of(block) == Padding::kConstant;
  const IntegerList amounts = integer_values(block, 1, "paddings");
  PadLayout layout{x, {}, {}};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t length = x.shape()[axis];
    const int64_t before = amounts[2 * axis];
    const int64_t after = amounts[2 * axis + 1];
    const auto refuse = [&](const auto&... parts) {
      fail(ErrorCode::kInvalidArgument, "paddings[", axis, "] is ", Shape{before, after}, ", which ",
           parts...);
    };
    // With the lesser amount first, a sum on the way overflows only if the whole does.
    int64_t padded = 0;
    const bool overflows = __builtin_add_overflow(length, std::min(before, after), &padded) ||
                           __builtin_add_overflow(padded, std::max(before, after), &padded);
    if (overflows && std::max(before, after) > 0) refuse("overflows the length of axis ", axis);
    int64_t kept = length + std::min<int64_t>(before, 0);
    const bool passes_end = kept < 0 || (kept += std::min<int64_t>(after, 0)) < 0;
    if (overflows || padded < 0 || (passes_end && !constant)) {
      refuse("crops more than the ", length, " positions of axis ", axis);
    }
    if (passes_end) kept = 0;
    if (kept == 0 && padded != 0 && !constant) {
      refuse("extends an empty axis ", axis, "; only mode 0 (constant) can");
    }
    if (kept != length)
      layout.kept = layout.kept.slice(axis, passes_end ? 0 : -std::min<int64_t>(before, 0), kept);
    layout.before.push_back(passes_end ? 0 : std::max<int64_t>(before, 0));
    layout.padded.push_back(padded);
  }
  return layout;
}

ExactScalar value_of(const Context& block) {
  const DataType type = INPUT_VARIABLE(0).dtype();
  if (block.has_input(2)) return {INPUT_VARIABLE(2), type, "value"};
  return {T_ARG("value"), type, "value"};
}

Shape pad_order(Context& block) {
  return axis_order_of(std::array{&INPUT_VARIABLE(0)});
}

}  // namespace

DECLARE_TYPES(pad) {
  op.summary("Extends or crops each axis of x at both ends, as numpy.pad does.")
      .input("x", ALL_TYPES, "The values.")
      .input("paddings", INTEGER_TYPES,
             "[rank of x, 2]: how much to add before and after each axis. Negative amounts crop, first. In "
             "constant mode a crop may pass the other end, if the length that results is not negative.")
      .read_on_cpu()
      .optional_input("value", ALL_TYPES, "One element, which overrides the argument and keeps every bit.")
      .numbers_like("x")
      .read_on_cpu()
      .float_arg("value", 0, "What the constant mode adds. An integer or bool x must be able to hold it.")
      .output("out", "The type of x.")
      .strides(Strides::kAny);
  kModes.declare(op, "How the new positions are filled.");
  detail::declare_traits(op, {.axis_order = pad_order});
}

DECLARE_SHAPE_FN(pad) {
  const PadLayout layout = layout_of(block);
  if (block.has_input(2)) require_one_element(INPUT_VARIABLE(2), "value");
  if (!block.has_input(2) || INPUT_VARIABLE(2).has_values()) value_of(block);
  return {{layout.kept.dtype(), layout.padded}};
}

CUSTOM_OP_IMPL(pad, 2, 1, false, 0, 0) {
  const PadLayout layout = layout_of(block);
  helpers::pad(layout.kept, layout.before, kModes.of(block), value_of(block).array(), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
