#include <cmath>
#include <limits>

#include "array/element_cast.h"
#include "helpers/common/suppression.h"
#include "helpers/dispatch.h"
#include "ops/rules/parameter_inputs.h"
#include "ops/rules/shape_rules.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {

#if NOT_EXCLUDED(OP_non_max_suppression)
DECLARE_TYPES(non_max_suppression) {
  op.summary("For each batch and class, keeps the best boxes that overlap no better one that is kept.")
      .input("boxes", FLOAT_TYPES, "[b, n, 4]: each box is two opposite corners, in either order.")
      .input("scores", FLOAT_TYPES, "[b, c, n]. Of equal scores, the lower box goes first.")
      .optional_input("max_output", INTEGER_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .optional_input("iou_threshold", NUMERIC_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .optional_input("score_threshold", NUMERIC_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .allows_skipped_inputs()
      .arg(ParameterKind::kInt, "max_output", Presence::kOptional,
           "The most boxes to keep for each batch and class. Needed, here or as an input.")
      .arg(ParameterKind::kFloat, "iou_threshold", Presence::kOptional,
           "From 0 to 1. A box is dropped if its intersection over union with a kept one is above this. "
           "Needed, here or as an input.")
      .float_arg("score_threshold", -std::numeric_limits<double>::infinity(),
                 "Only scores above this count, so never NaN. It is rounded to the type of scores.")
      .bool_arg("center_boxes", false, "Each box is its centre's x and y, its width and its height.")
      .output("selected", "int64 [count, 3] of batch, class and box, by batch, class and falling score.")
      .strides(Strides::kAny);
}

static double rounded_threshold(double value, DataType type) {
  if (type == DataType::kFloat64) return value;
  if (type == DataType::kFloat32) return static_cast<float>(value);
  const float narrow = to_float_for_half(value);
  return type == DataType::kFloat16 ? static_cast<float>(Float16(narrow))
                                    : static_cast<float>(BFloat16(narrow));
}

static Suppression suppression_settings(const Context& block) {
  const auto threshold = [&](size_t input, const char* name) {
    return block.has_input(input) ? float_value(block, input, name) : T_ARG(name);
  };
  const int64_t most = block.has_input(2) ? integer_value(block, 2, "max_output") : INT_ARG("max_output");
  REQUIRE_TRUE(most >= 0, "max_output is ", most, "; expected 0 or more");
  const double iou = threshold(3, "iou_threshold");
  REQUIRE_TRUE(iou >= 0 && iou <= 1, "iou_threshold is ", iou, "; expected 0 to 1");
  const double score = threshold(4, "score_threshold");
  REQUIRE_TRUE(!std::isnan(score), "score_threshold is NaN; expected a number");
  return {.max_output = most,
          .iou_threshold = rounded_threshold(iou, suppression_type(INPUT_VARIABLE(0).dtype())),
          .score_threshold = rounded_threshold(score, INPUT_VARIABLE(1).dtype()),
          .center_boxes = B_ARG("center_boxes")};
}

/// Only the whole work tells the result's length, so the shape function does it.
static const NDArray& selected_boxes(Context& block) {
  return block.once([&] {
    return helpers::non_max_suppression(block.input_values(0), block.input_values(1),
                                        suppression_settings(block));
  });
}

DECLARE_SHAPE_FN(non_max_suppression) {
  const Shape& boxes = INPUT_VARIABLE(0).shape();
  const Shape& scores = INPUT_VARIABLE(1).shape();
  REQUIRE_TRUE(boxes.rank() == 3 && boxes[2] == 4, "boxes has shape ", boxes, "; expected [b, n, 4]");
  REQUIRE_TRUE(scores.rank() == 3 && scores[0] == boxes[0] && scores[2] == boxes[1], "scores has shape ",
               scores, "; expected [", boxes[0], ", classes, ", boxes[1], "], to match boxes");
  bool knows_settings = true;
  for (const auto& [input, name] :
       {std::pair<size_t, const char*>{2, "max_output"}, {3, "iou_threshold"}, {4, "score_threshold"}}) {
    if (!block.has_input(input)) continue;
    require_one_element(block.input(input), name);
    knows_settings = knows_settings && block.input(input).has_values();
  }
  // A graph counts nothing as it loads, but can refuse a bad constant then.
  if (knows_settings) suppression_settings(block);
  return {{DataType::kInt64, {counted_length(block, [&] { return selected_boxes(block).shape()[0]; }), 3}}};
}

CUSTOM_OP_IMPL(non_max_suppression, 2, 1, false, 0, 0) {
  if (OUTPUT_VARIABLE(0).size() != 0) helpers::copy(selected_boxes(block), OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
