#include "helpers/common/sampling.h"

#include <optional>

#include "array/mask_types.h"
#include "array/shape_math.h"
#include "helpers/common/sampling_math.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/mask_operand.h"
#include "tadpole/op_boilerplate.h"

namespace tadpole::ops {
namespace {

// A selective build may use none of these.

[[maybe_unused]] OpBuilder& declare_logits(OpBuilder& op, const char* summary) {
  return op.summary(summary)
      .input("logits", FLOAT_TYPES, "The last axis has one for each token, and the leading axes count rows.")
      .allows_skipped_inputs()
      .strides(Strides::kAny);
}

[[maybe_unused]] OpBuilder& declare_stages(OpBuilder& op) {
  op.optional_input("temperature", NUMERIC_TYPES,
                    "Divides the logits, and 0 keeps only the best token. The default is 1. Like each "
                    "setting, it is one element, or has the leading axes of logits.")
      .optional_input("top_k", INTEGER_TYPES, "Keeps the k best tokens. 0 or less, the default, keeps all.")
      .optional_input("top_p", NUMERIC_TYPES,
                      "Then keeps the fewest best tokens whose probability reaches this, in (0, 1]. The "
                      "default, 1, keeps all.")
      .optional_input("min_p", NUMERIC_TYPES,
                      "Then keeps the tokens at least this many times as likely as the best, in [0, 1]. The "
                      "default is 0.")
      .optional_input("mask", kAnyMask, "True for the tokens that are allowed. It broadcasts to logits.");
  declare_packing(op);
  return op;
}

Shape leading_axes(const NDArray& array) {
  return splice(array.shape(), array.rank() - 1, array.rank(), {});
}

[[maybe_unused]] Shape checked_rows(const Context& block) {
  REQUIRE_TRUE(INPUT_VARIABLE(0).rank() > 0, "logits has shape []; expected a last axis of tokens");
  return leading_axes(INPUT_VARIABLE(0));
}

/// An input with one element for each row of the logits, or nothing if the call leaves it out.
class RowInput {
 public:
  RowInput(const Context& block, size_t index, const char* name) {
    if (!block.has_input(index)) return;
    const NDArray& given = block.input(index);
    const Shape rows = checked_rows(block);
    REQUIRE_TRUE(given.size() == 1 || given.shape() == rows, name, " has shape ", given.shape(),
                 "; expected one element, or the leading axes of logits, ", rows);
    array_ = given.size() == 1 ? given.view({}, {}).broadcast_to(rows) : given;
  }

  const NDArray* get() const { return array_ ? &*array_ : nullptr; }

 private:
  std::optional<NDArray> array_;
};

/// The checked inputs of declare_stages, which begin at input `first`.
class StageInputs {
 public:
  StageInputs(const Context& block, size_t first)
      : rows_(checked_rows(block)),
        temperature_(block, first, "temperature"),
        top_k_(block, first + 1, "top_k"),
        top_p_(block, first + 2, "top_p"),
        min_p_(block, first + 3, "min_p"),
        mask_(mask_operand(block, first + 4, INPUT_VARIABLE(0).shape(), "logits")) {
    const Shape& shape = INPUT_VARIABLE(0).shape();
    REQUIRE_TRUE(shape[rows_.rank()] <= kMaxVocabulary, "logits has shape ", shape, "; expected at most ",
                 kMaxVocabulary, " tokens on the last axis");
  }

  const Shape& rows() const { return rows_; }

  SamplingSettings settings() const {
    return {.temperature = temperature_.get(),
            .top_k = top_k_.get(),
            .top_p = top_p_.get(),
            .min_p = min_p_.get(),
            .mask = mask_ ? &*mask_ : nullptr};
  }

 private:
  Shape rows_;
  RowInput temperature_;
  RowInput top_k_;
  RowInput top_p_;
  RowInput min_p_;
  std::optional<MaskOperand> mask_;
};

struct PenaltyInputs {
  explicit PenaltyInputs(const Context& block)
      : repetition(block, 2, "repetition"),
        frequency(block, 3, "frequency"),
        presence(block, 4, "presence") {}

  RowInput repetition;
  RowInput frequency;
  RowInput presence;
};

}  // namespace

#if NOT_EXCLUDED(OP_filter_logits)
DECLARE_TYPES(filter_logits) {
  declare_logits(op, "Applies a mask, a temperature, top-k, top-p and min-p to logits, in that order.");
  declare_stages(op).output("out",
                            "Each kept logit over the temperature, and -inf for the others. A row with no "
                            "token left, or with NaN or "
                            "+inf among its allowed logits, is all -inf. It may be logits itself.");
}

DECLARE_SHAPE_FN(filter_logits) {
  const StageInputs checked(block, 1);
  return {{INPUT_VARIABLE(0).dtype(), INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(filter_logits, 1, 1, true, 0, 0) {
  helpers::filter_logits(INPUT_VARIABLE(0), StageInputs(block, 1).settings(), OUTPUT_VARIABLE(0));
}
#endif

#if NOT_EXCLUDED(OP_sample)
DECLARE_TYPES(sample) {
  declare_logits(op, "Draws one token for each row of logits, from those that filter_logits keeps.")
      .input("uniform", FLOAT_TYPES,
             "A random number in [0, 1) for each row. The token drawn is the first, in index order, at which "
             "the running probability exceeds it.");
  declare_stages(op)
      .output("tokens",
              "The leading axes of logits, as int64. A row with no token left, or with NaN or +inf among its "
              "allowed logits, gives -1.")
      .output("logprobs",
              "The logarithm of each token's probability among those kept, as float32. It is NaN for -1.");
}

DECLARE_SHAPE_FN(sample) {
  const StageInputs stages(block, 2);
  const RowInput checked(block, 1, "uniform");
  return {{DataType::kInt64, stages.rows()}, {DataType::kFloat32, stages.rows()}};
}

CUSTOM_OP_IMPL(sample, 2, 2, false, 0, 0) {
  helpers::sample(INPUT_VARIABLE(0), *RowInput(block, 1, "uniform").get(), StageInputs(block, 2).settings(),
                  OUTPUT_VARIABLE(0), OUTPUT_VARIABLE(1));
}
#endif

#if NOT_EXCLUDED(OP_penalize)
DECLARE_TYPES(penalize) {
  detail::declare_traits(op, {.updates_input = true});
  declare_logits(op, "Applies repetition, frequency and presence penalties to the tokens of a history.")
      .input("history", INTEGER_TYPES,
             "The leading axes of logits, then the tokens seen so far. Negative ids are padding.")
      .optional_input(
          "repetition", NUMERIC_TYPES,
          "Divides a seen token's logit if that is positive, and multiplies it if not. It is above "
          "0, and 1 by default. Like each setting, it is one element, or has the leading axes of "
          "logits.")
      .optional_input("frequency", NUMERIC_TYPES,
                      "Is then subtracted for each time that the token was seen. The default is 0.")
      .optional_input("presence", NUMERIC_TYPES, "Is then subtracted once. The default is 0.")
      .output("out",
              "The logits after the penalties. It may be logits itself, and then costs what history does.");
}

DECLARE_SHAPE_FN(penalize) {
  const NDArray& history = INPUT_VARIABLE(1);
  const Shape rows = checked_rows(block);
  REQUIRE_TRUE(history.rank() > 0 && leading_axes(history) == rows, "history has shape ", history.shape(),
               "; expected the leading axes of logits, ", rows, ", and then one axis of ids");
  const PenaltyInputs checked(block);
  return {{INPUT_VARIABLE(0).dtype(), INPUT_VARIABLE(0).shape()}};
}

CUSTOM_OP_IMPL(penalize, 2, 1, true, 0, 0) {
  const PenaltyInputs given(block);
  helpers::penalize(INPUT_VARIABLE(0), INPUT_VARIABLE(1),
                    {.repetition = given.repetition.get(),
                     .frequency = given.frequency.get(),
                     .presence = given.presence.get()},
                    OUTPUT_VARIABLE(0));
}
#endif

}  // namespace tadpole::ops
