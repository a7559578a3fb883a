#include "array/mask_types.h"
#include "array/shape_math.h"
#include "array/type_error.h"
#include "helpers/common/arithmetic.h"
#include "helpers/common/search.h"
#include "helpers/dispatch.h"
#include "ops/framework/traits.h"
#include "ops/rules/choices.h"
#include "ops/rules/mask_operand.h"
#include "ops/rules/parameter_inputs.h"
#include "runtime/scratch_array.h"
#include "tadpole/op_boilerplate.h"

#if NOT_EXCLUDED(OP_nearest)
namespace tadpole::ops {
namespace {

constexpr size_t kMask = 2;
constexpr size_t kScales = 3;
constexpr size_t kIds = 4;
constexpr size_t kCount = 5;

constexpr TypeList<float, Float16, BFloat16, int8_t, uint8_t> kVectorTypes;

constexpr Choices<Metric, 4> kMetrics{
    "metric",
    "Metric",
    {{"dot", Metric::kDot}, {"cosine", Metric::kCosine}, {"l2", Metric::kL2}, {"hamming", Metric::kHamming}}};

/// A vector as a matrix of one row.
NDArray as_rows(const NDArray& array) {
  return array.rank() == 2 ? array : array.view({1, array.shape()[0]}, {0, array.strides()[0]});
}

void require_types(const Context& block) {
  const DataType queries = INPUT_VARIABLE(0).dtype();
  const DataType items = INPUT_VARIABLE(1).dtype();
  if (kMetrics.of(block) == Metric::kHamming) {
    REQUIRE_TYPE(queries == DataType::kUInt8 && items == DataType::kUInt8, "queries has type ", queries,
                 " and items has type ", items, "; expected uint8 for both, since the metric is hamming");
    REQUIRE_TRUE(!block.has_input(kScales), "scales is given; expected none, since the metric is hamming");
  }
  REQUIRE_TYPE(queries == items || queries == DataType::kFloat32, "queries has type ", queries,
               "; expected float32 or the type of items, ", items);
}

void require_one_for_each_item(const Context& block, size_t input, const char* name) {
  if (!block.has_input(input)) return;
  const Shape expected{INPUT_VARIABLE(1).shape()[0]};
  REQUIRE_TRUE(block.input(input).shape() == expected, name, " has shape ", block.input(input).shape(),
               "; expected ", expected, ", one for each item");
}

/// Broadcast to [q, n].
std::optional<MaskOperand> checked_mask(const Context& block) {
  const int64_t items = INPUT_VARIABLE(1).shape()[0];
  const Shape per_query{as_rows(INPUT_VARIABLE(0)).shape()[0], items};
  if (block.has_input(kMask)) {
    const Shape shape = unpacked_shape(block, kMask, "mask", items);
    REQUIRE_TRUE(shape == Shape{items} || shape == per_query, "mask has shape ",
                 INPUT_VARIABLE(kMask).shape(), "; expected ", is_packed(block) ? "the bits of " : "",
                 Shape{items}, " or ", per_query);
  }
  return mask_operand(block, kMask, per_query, "the scores");
}

/// out = ids[indices] as int64, and -1 where the index is. A uint64 keeps its bits.
void look_up(const NDArray& ids, const NDArray& indices, const NDArray& out) {
  const ScratchArray found(ids.dtype(), indices.shape(), ids.device());
  if (!is_unsigned_integer(ids.dtype()) || ids.item_size() == 8) {
    helpers::gather(ids, indices, 0, UINT64_MAX, found.array(), OnFailure::kDiscardOutput);
    return helpers::copy(found.array(), out);
  }
  // This type cannot hold -1, so that is added afterwards.
  const ScratchArray zero(DataType::kInt64, {}, ids.device());
  const ScratchArray missing(DataType::kInt64, indices.shape(), ids.device());
  helpers::fill(0, zero.array());
  helpers::gather(zero.array().broadcast_to(ids.shape()), indices, 0, UINT64_MAX, missing.array(),
                  OnFailure::kDiscardOutput);
  helpers::gather(ids, indices, 0, 0, found.array(), OnFailure::kDiscardOutput);
  helpers::arithmetic(Arithmetic::kAdd, found.array(), missing.array(), out);
}

}  // namespace

DECLARE_TYPES(nearest) {
  op.summary("Finds each query's k nearest items, exactly and with no index, among those that a mask allows.")
      .input("queries", kVectorTypes, "[q, d], or one query [d]. Of the type of items, or float32.")
      .numbers_like("items")
      .input("items", kVectorTypes, "[n, d].")
      .optional_input("mask", kAnyMask, "[n] or [q, n]: true for the items that may be chosen.")
      .optional_input("scales", TypeList<float>{}, "[n]. Item i counts as items[i] times scales[i].")
      .optional_input("ids", INTEGER_TYPES,
                      "[n]: what to give in place of each item's row. A uint64 keeps its bits.")
      .optional_input("k", INTEGER_TYPES, "One element, which overrides the argument.")
      .read_on_cpu()
      .allows_skipped_inputs()
      .arg(ParameterKind::kInt, "k", Presence::kOptional,
           "How many items to find for each query. It or the input is required.");
  kMetrics.declare(
      op,
      "The largest inner product or cosine wins, or the smallest squared distance, or the fewest "
      "differing bits of uint8.");
  declare_packing(op);
  op.output(
        "scores",
        "float32 [q, k], or [k] for one query, best first. An item whose score is NaN is never chosen. A row "
        "short of k items ends in -inf, or +inf for a distance.")
      .output(
          "indices",
          "int64, in the same shape: the row of items behind each score, or its id, or -1 if there is none.")
      .strides(Strides::kAny);
  detail::declare_traits(op, {.is_product = true});
}

DECLARE_SHAPE_FN(nearest) {
  const NDArray& queries = INPUT_VARIABLE(0);
  const NDArray& items = INPUT_VARIABLE(1);
  require_types(block);
  REQUIRE_TRUE(queries.rank() == 1 || queries.rank() == 2, "queries has shape ", queries.shape(),
               "; expected [q, d] or [d]");
  const int last = queries.rank() - 1;
  REQUIRE_TRUE(items.rank() == 2 && items.shape()[1] == queries.shape()[last], "items has shape ",
               items.shape(), "; expected [n, ", queries.shape()[last], "], since queries has shape ",
               queries.shape());
  checked_mask(block);
  require_one_for_each_item(block, kScales, "scales");
  require_one_for_each_item(block, kIds, "ids");
  REQUIRE_TRUE(block.has_input(kCount) || block.has_arg(ParameterKind::kInt, "k"),
               "k is missing; expected it as an argument or as an input");
  const int64_t k = block.has_input(kCount) ? integer_value(block, kCount, "k") : INT_ARG("k");
  REQUIRE_TRUE(k >= 0, "k is ", k, "; expected 0 or more");
  Shape shape = queries.shape();
  shape[last] = k;
  return {{DataType::kFloat32, shape}, {DataType::kInt64, shape}};
}

CUSTOM_OP_IMPL(nearest, 2, 2, false, 0, 0) {
  const NDArray queries = as_rows(INPUT_VARIABLE(0));
  NDArray items = INPUT_VARIABLE(1);
  const NDArray scores = as_rows(OUTPUT_VARIABLE(0));
  const NDArray indices = as_rows(OUTPUT_VARIABLE(1));
  if (scores.size() == 0) return;
  const std::optional<MaskOperand> mask = checked_mask(block);
  const SearchOptions options{.metric = kMetrics.of(block),
                              .mask = mask ? &*mask : nullptr,
                              .scales = block.has_input(kScales) ? &INPUT_VARIABLE(kScales) : nullptr};
  // Empty rows all score 0, so the first k win, and there may be too many to search.
  if (items.size() == 0 && !mask && options.scales == nullptr) {
    items = items.slice(0, 0, std::min(items.shape()[0], scores.shape()[1]));
  }
  if (!block.has_input(kIds)) return helpers::nearest(queries, items, options, scores, indices);

  // The scores wait in scratch, so that running out of memory for the ids leaves them alone.
  const ScratchArray best(DataType::kFloat32, scores.shape(), items.device());
  const ScratchArray rows(DataType::kInt64, scores.shape(), items.device());
  helpers::nearest(queries, items, options, best.array(), rows.array());
  look_up(INPUT_VARIABLE(kIds), rows.array(), indices);
  helpers::copy(best.array(), scores);
}

}  // namespace tadpole::ops
#endif
