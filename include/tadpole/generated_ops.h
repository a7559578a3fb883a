// Generated from the declarations in ops/. To update it: cmake --build build --target op_reference
// Include tadpole/ops.h, which adds the other forms.
// clang-format off
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "tadpole/typed_call.h"

namespace tadpole {

/// The largest inner product or cosine wins, or the smallest squared distance, or the fewest differing bits
/// of uint8.
enum class Metric : uint8_t { kDot, kCosine, kL2, kHamming };

/// How the new positions are filled.
enum class PadMode : uint8_t { kConstant, kReflect, kSymmetric, kEdge, kWrap };

/// How an update meets the value that is there. A mean counts that value too, rounds integers down, and
/// refuses bool.
enum class ScatterReduction : uint8_t { kAssign, kAdd, kMul, kMin, kMax, kMean };

// abs

/// The absolute value. The lowest signed integer stays as it is.
/// @param x The values.
/// @return The type and shape of x.
inline NDArray abs(const NDArray& x) {
  return detail::run_typed({.op = "abs", .inputs = {&x}});
}

// add

/// Adds x and y. Two bools add as or.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to. Integers wrap.
inline NDArray add(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "add", .inputs = {&x, &y}});
}
inline NDArray add(PlainNumber x, const NDArray& y) {
  return tadpole::add(detail::number_beside("add", x, y), y);
}
inline NDArray add(const NDArray& x, PlainNumber y) {
  return tadpole::add(x, detail::number_beside("add", y, x));
}

// arange

/// Counts from start up to, but not including, stop. Element i is start + i * step.
/// @param start One element.
/// @param stop One element, of the type of start.
/// @param step One element of that type, not 0; negative counts down.
/// @return A vector of that type, on a GPU if an input is. Integers are exact, and floats are computed in
/// float64.
inline NDArray arange(const NDArray& start, const NDArray& stop, const NDArray& step) {
  return detail::run_typed({.op = "arange", .inputs = {&start, &stop, &step}});
}
inline NDArray arange(PlainNumber start, const NDArray& stop, const NDArray& step) {
  return tadpole::arange(detail::number_beside("arange", start, stop), stop, step);
}
inline NDArray arange(const NDArray& start, PlainNumber stop, const NDArray& step) {
  return tadpole::arange(start, detail::number_beside("arange", stop, start), step);
}
inline NDArray arange(PlainNumber start, PlainNumber stop, const NDArray& step) {
  return tadpole::arange(detail::number_beside("arange", start, step),
      detail::number_beside("arange", stop, step), step);
}
inline NDArray arange(const NDArray& start, const NDArray& stop, PlainNumber step) {
  return tadpole::arange(start, stop, detail::number_beside("arange", step, start));
}
inline NDArray arange(PlainNumber start, const NDArray& stop, PlainNumber step) {
  return tadpole::arange(detail::number_beside("arange", start, stop), stop,
      detail::number_beside("arange", step, stop));
}
inline NDArray arange(const NDArray& start, PlainNumber stop, PlainNumber step) {
  return tadpole::arange(start, detail::number_beside("arange", stop, start),
      detail::number_beside("arange", step, start));
}

// argsort

struct ArgsortOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis to sort along.
  int64_t axis = -1;
  /// The largest first; otherwise the smallest.
  bool descending = false;
};

/// The positions that would sort along an axis. Equal elements keep their order, in both directions.
/// @param x The values to sort. NaN is the largest, and -0.0 equals 0.0.
/// @return Positions along the axis, as int64, in the shape of x.
inline NDArray argsort(const NDArray& x, const ArgsortOptions& options) {
  return detail::run_typed({.op = "argsort", .inputs = {&x}, .ints = {options.axis},
      .bools = {options.descending}});
}
inline NDArray argsort(const NDArray& x) {
  return tadpole::argsort(x, ArgsortOptions{});
}

// boolean_and

/// Whether both masks are true.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape.
inline NDArray boolean_and(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "boolean_and", .inputs = {&x, &y}});
}

// boolean_mask

struct BooleanMaskOptions {
  detail::ByName by_name = detail::ByName();
  /// The first axis of x that mask covers.
  int64_t axis = 0;
  /// With `packed`, the bit of each row that stands for position 0.
  int64_t bit_offset = 0;
  /// The mask's last axis holds bits, least significant first, in words of any integer type.
  bool packed = false;
};

/// Keeps the elements or slices of x where mask is true, in C order.
/// @param x The values.
/// @param mask Its shape is that of the axes of x from `axis` on, as many as it has.
/// @return x with the masked axes replaced by one, of the true positions.
inline NDArray boolean_mask(const NDArray& x, const NDArray& mask, const BooleanMaskOptions& options) {
  return detail::run_typed({.op = "boolean_mask", .inputs = {&x, &mask}, .ints = {options.axis,
      options.bit_offset}, .bools = {options.packed}});
}
inline NDArray boolean_mask(const NDArray& x, const NDArray& mask) {
  return tadpole::boolean_mask(x, mask, BooleanMaskOptions{});
}

// boolean_not

/// Whether the mask is false.
/// @param x The mask.
/// @return bool, of the shape of x.
inline NDArray boolean_not(const NDArray& x) {
  return detail::run_typed({.op = "boolean_not", .inputs = {&x}});
}

// boolean_or

/// Whether either mask is true.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape.
inline NDArray boolean_or(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "boolean_or", .inputs = {&x, &y}});
}

// cast

/// Converts each element to another type.
/// @param x The values.
/// @param dtype The type of the result.
/// @return The shape of x. Floats round to nearest even; a float becomes an integer by truncating and
/// saturating, with NaN as 0; integers wrap.
inline NDArray cast(const NDArray& x, DataType dtype) {
  return detail::run_typed({.op = "cast", .inputs = {&x}, .types = {dtype}});
}

// concat

struct ConcatOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis to join along.
  int64_t axis = 0;
};

/// Joins arrays end to end along one axis.
/// @param inputs They have one rank, of 1 or more, and one length on every other axis.
/// @return The inputs in order, in the type that they all promote to.
inline NDArray concat(const std::vector<NDArray>& inputs, const ConcatOptions& options) {
  return detail::run_typed({.op = "concat", .input_list = inputs, .ints = {options.axis}});
}
inline NDArray concat(const std::vector<NDArray>& inputs) {
  return tadpole::concat(inputs, ConcatOptions{});
}

// cumsum

struct CumsumOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis to sum along.
  int64_t axis = -1;
  /// Leave each element out of its own sum, so that the first is 0.
  bool exclusive = false;
  /// Sum from the end of the axis.
  bool reverse = false;
};

/// The running sum along an axis.
/// @param x The values.
/// @return The shape and type of x, but int64 for bool. Integers wrap.
inline NDArray cumsum(const NDArray& x, const CumsumOptions& options) {
  return detail::run_typed({.op = "cumsum", .inputs = {&x}, .ints = {options.axis},
      .bools = {options.exclusive, options.reverse}});
}
inline NDArray cumsum(const NDArray& x) {
  return tadpole::cumsum(x, CumsumOptions{});
}

// divide

/// Divides x by y. A quotient of integers is truncated toward zero.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an
/// integer, a 0 in y is an error.
inline NDArray divide(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "divide", .inputs = {&x, &y}});
}
inline NDArray divide(PlainNumber x, const NDArray& y) {
  return tadpole::divide(detail::number_beside("divide", x, y), y);
}
inline NDArray divide(const NDArray& x, PlainNumber y) {
  return tadpole::divide(x, detail::number_beside("divide", y, x));
}

// equals

/// Whether x == y; false if either is NaN.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
/// with a signed type exactly.
inline NDArray equals(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "equals", .inputs = {&x, &y}});
}
inline NDArray equals(PlainNumber x, const NDArray& y) {
  return tadpole::equals(detail::number_beside("equals", x, y), y);
}
inline NDArray equals(const NDArray& x, PlainNumber y) {
  return tadpole::equals(x, detail::number_beside("equals", y, x));
}

// exp

/// e to the power of x.
/// @param x The values.
/// @return The type and shape of x.
inline NDArray exp(const NDArray& x) {
  return detail::run_typed({.op = "exp", .inputs = {&x}});
}

// filter_logits

struct FilterLogitsOptions {
  detail::ByName by_name = detail::ByName();
  /// Divides the logits, and 0 keeps only the best token. The default is 1. Like each setting, it is one
  /// element, or has the leading axes of logits.
  std::optional<NDArray> temperature = {};
  /// Keeps the k best tokens. 0 or less, the default, keeps all.
  std::optional<NDArray> top_k = {};
  /// Then keeps the fewest best tokens whose probability reaches this, in (0, 1]. The default, 1, keeps all.
  std::optional<NDArray> top_p = {};
  /// Then keeps the tokens at least this many times as likely as the best, in [0, 1]. The default is 0.
  std::optional<NDArray> min_p = {};
  /// True for the tokens that are allowed. It broadcasts to logits.
  std::optional<NDArray> mask = {};
  /// With `packed`, the bit of each row that stands for position 0.
  int64_t bit_offset = 0;
  /// The mask's last axis holds bits, least significant first, in words of any integer type.
  bool packed = false;
};

/// Applies a mask, a temperature, top-k, top-p and min-p to logits, in that order.
/// @param logits The last axis has one for each token, and the leading axes count rows.
/// @return Each kept logit over the temperature, and -inf for the others. A row with no token left, or with
/// NaN or +inf among its allowed logits, is all -inf. It may be logits itself.
inline NDArray filter_logits(const NDArray& logits, const FilterLogitsOptions& options) {
  return detail::run_typed({.op = "filter_logits", .inputs = {&logits, detail::address(options.temperature),
      detail::address(options.top_k), detail::address(options.top_p), detail::address(options.min_p),
      detail::address(options.mask)}, .ints = {options.bit_offset}, .bools = {options.packed}});
}
inline NDArray filter_logits(const NDArray& logits) {
  return tadpole::filter_logits(logits, FilterLogitsOptions{});
}

// fmod

/// What is left of x / y, with the sign of x, as C's % and fmod have it.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an
/// integer, a 0 in y is an error.
inline NDArray fmod(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "fmod", .inputs = {&x, &y}});
}
inline NDArray fmod(PlainNumber x, const NDArray& y) {
  return tadpole::fmod(detail::number_beside("fmod", x, y), y);
}
inline NDArray fmod(const NDArray& x, PlainNumber y) {
  return tadpole::fmod(x, detail::number_beside("fmod", y, x));
}

// gather

struct GatherOptions {
  detail::ByName by_name = detail::ByName();
  /// One element, given for each index outside 0 to n - 1. Without it, -1 means the last item, so pass it if
  /// the indices may be padded with -1. An integer or bool x must be able to hold it.
  std::optional<ArrayOrNumber> fill = {};
  /// The axis of x to pick along.
  int64_t axis = 0;
};

/// Picks slices of x along one axis.
/// @param x The values.
/// @param indices Positions along the axis, in any shape. Without fill, negative ones count from the end.
/// @return The shape of x, with the axis replaced by the shape of indices.
inline NDArray gather(const NDArray& x, const NDArray& indices, const GatherOptions& options) {
  return detail::run_typed({.op = "gather", .inputs = {&x, &indices, detail::address(options.fill)},
      .ints = {options.axis}});
}
inline NDArray gather(const NDArray& x, const NDArray& indices) {
  return tadpole::gather(x, indices, GatherOptions{});
}

// gather_elements

struct GatherElementsOptions {
  detail::ByName by_name = detail::ByName();
  /// One element, given for each index outside 0 to n - 1. Without it, -1 means the last item, so pass it if
  /// the indices may be padded with -1. An integer or bool x must be able to hold it.
  std::optional<ArrayOrNumber> fill = {};
  /// The axis of x to pick along.
  int64_t axis = 0;
};

/// Picks one element of x for each index: along axis 1, out[i, j] = x[i, indices[i, j]].
/// @param x The values.
/// @param indices Positions along the axis. It has the rank of x, and is at most as long as x on every other
/// axis.
/// @return The type of x and the shape of indices.
inline NDArray gather_elements(const NDArray& x, const NDArray& indices,
    const GatherElementsOptions& options) {
  return detail::run_typed({.op = "gather_elements", .inputs = {&x, &indices, detail::address(options.fill)},
      .ints = {options.axis}});
}
inline NDArray gather_elements(const NDArray& x, const NDArray& indices) {
  return tadpole::gather_elements(x, indices, GatherElementsOptions{});
}

// gather_nd

struct GatherNdOptions {
  detail::ByName by_name = detail::ByName();
  /// One element, given for each index outside 0 to n - 1. Without it, -1 means the last item, so pass it if
  /// the indices may be padded with -1. An integer or bool x must be able to hold it.
  std::optional<ArrayOrNumber> fill = {};
  /// How many leading axes x and indices share.
  int64_t batch_dims = 0;
};

/// Picks elements or slices of x by their coordinates.
/// @param x The values.
/// @param indices Its last axis holds coordinates on the first axes of x after the batch.
/// @return The shape of indices without its last axis, then the axes of x that are not indexed.
inline NDArray gather_nd(const NDArray& x, const NDArray& indices, const GatherNdOptions& options) {
  return detail::run_typed({.op = "gather_nd", .inputs = {&x, &indices, detail::address(options.fill)},
      .ints = {options.batch_dims}});
}
inline NDArray gather_nd(const NDArray& x, const NDArray& indices) {
  return tadpole::gather_nd(x, indices, GatherNdOptions{});
}

// greater

/// Whether x > y; false if either is NaN.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
/// with a signed type exactly.
inline NDArray greater(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "greater", .inputs = {&x, &y}});
}
inline NDArray greater(PlainNumber x, const NDArray& y) {
  return tadpole::greater(detail::number_beside("greater", x, y), y);
}
inline NDArray greater(const NDArray& x, PlainNumber y) {
  return tadpole::greater(x, detail::number_beside("greater", y, x));
}

// greater_equal

/// Whether x >= y; false if either is NaN.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
/// with a signed type exactly.
inline NDArray greater_equal(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "greater_equal", .inputs = {&x, &y}});
}
inline NDArray greater_equal(PlainNumber x, const NDArray& y) {
  return tadpole::greater_equal(detail::number_beside("greater_equal", x, y), y);
}
inline NDArray greater_equal(const NDArray& x, PlainNumber y) {
  return tadpole::greater_equal(x, detail::number_beside("greater_equal", y, x));
}

// identity

/// Gives x as it is.
/// @param x The values.
/// @return The type, shape and values of x.
inline NDArray identity(const NDArray& x) {
  return detail::run_typed({.op = "identity", .inputs = {&x}});
}

// less

/// Whether x < y; false if either is NaN.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
/// with a signed type exactly.
inline NDArray less(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "less", .inputs = {&x, &y}});
}
inline NDArray less(PlainNumber x, const NDArray& y) {
  return tadpole::less(detail::number_beside("less", x, y), y);
}
inline NDArray less(const NDArray& x, PlainNumber y) {
  return tadpole::less(x, detail::number_beside("less", y, x));
}

// less_equal

/// Whether x <= y; false if either is NaN.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
/// with a signed type exactly.
inline NDArray less_equal(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "less_equal", .inputs = {&x, &y}});
}
inline NDArray less_equal(PlainNumber x, const NDArray& y) {
  return tadpole::less_equal(detail::number_beside("less_equal", x, y), y);
}
inline NDArray less_equal(const NDArray& x, PlainNumber y) {
  return tadpole::less_equal(x, detail::number_beside("less_equal", y, x));
}

// log

/// The natural logarithm; -inf for 0, and NaN below it.
/// @param x The values.
/// @return The type and shape of x.
inline NDArray log(const NDArray& x) {
  return detail::run_typed({.op = "log", .inputs = {&x}});
}

// log_softmax

struct LogSoftmaxOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis that the rows run along.
  int64_t axis = -1;
};

/// The logarithm of softmax, which stays finite where the probability underflows.
/// @param x The logits. A row gives NaN if it has a NaN or +inf, or only -inf.
/// @return The shape and type of x.
inline NDArray log_softmax(const NDArray& x, const LogSoftmaxOptions& options) {
  return detail::run_typed({.op = "log_softmax", .inputs = {&x}, .ints = {options.axis}});
}
inline NDArray log_softmax(const NDArray& x) {
  return tadpole::log_softmax(x, LogSoftmaxOptions{});
}

// maximum

/// The larger of x and y. For two bools it is or.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to. It is NaN if either is, and x on a tie,
/// also of -0.0 with 0.0.
inline NDArray maximum(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "maximum", .inputs = {&x, &y}});
}
inline NDArray maximum(PlainNumber x, const NDArray& y) {
  return tadpole::maximum(detail::number_beside("maximum", x, y), y);
}
inline NDArray maximum(const NDArray& x, PlainNumber y) {
  return tadpole::maximum(x, detail::number_beside("maximum", y, x));
}

// minimum

/// The smaller of x and y. For two bools it is and.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to. It is NaN if either is, and x on a tie,
/// also of -0.0 with 0.0.
inline NDArray minimum(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "minimum", .inputs = {&x, &y}});
}
inline NDArray minimum(PlainNumber x, const NDArray& y) {
  return tadpole::minimum(detail::number_beside("minimum", x, y), y);
}
inline NDArray minimum(const NDArray& x, PlainNumber y) {
  return tadpole::minimum(x, detail::number_beside("minimum", y, x));
}

// multiply

/// Multiplies x by y. Two bools multiply as and.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to. Integers wrap.
inline NDArray multiply(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "multiply", .inputs = {&x, &y}});
}
inline NDArray multiply(PlainNumber x, const NDArray& y) {
  return tadpole::multiply(detail::number_beside("multiply", x, y), y);
}
inline NDArray multiply(const NDArray& x, PlainNumber y) {
  return tadpole::multiply(x, detail::number_beside("multiply", y, x));
}

// nearest

struct NearestOptions {
  detail::ByName by_name = detail::ByName();
  /// [n] or [q, n]: true for the items that may be chosen.
  std::optional<NDArray> mask = {};
  /// [n]. Item i counts as items[i] times scales[i].
  std::optional<NDArray> scales = {};
  /// [n]: what to give in place of each item's row. A uint64 keeps its bits.
  std::optional<NDArray> ids = {};
  /// One element, which overrides the argument.
  std::optional<ArrayOrNumber> k_input = {};
  /// How many items to find for each query. It or the input is required.
  std::optional<int64_t> k = {};
  /// The largest inner product or cosine wins, or the smallest squared distance, or the fewest differing bits
  /// of uint8.
  Metric metric = Metric::kDot;
  /// With `packed`, the bit of each row that stands for position 0.
  int64_t bit_offset = 0;
  /// The mask's last axis holds bits, least significant first, in words of any integer type.
  bool packed = false;
};

struct NearestResult {
  /// float32 [q, k], or [k] for one query, best first. An item whose score is NaN is never chosen. A row
  /// short of k items ends in -inf, or +inf for a distance.
  NDArray scores;
  /// int64, in the same shape: the row of items behind each score, or its id, or -1 if there is none.
  NDArray indices;
};

/// Finds each query's k nearest items, exactly and with no index, among those that a mask allows.
/// @param queries [q, d], or one query [d]. Of the type of items, or float32.
/// @param items [n, d].
inline NearestResult nearest(const NDArray& queries, const NDArray& items, const NearestOptions& options) {
  NearestResult result;
  detail::run_typed({.op = "nearest", .inputs = {&queries, &items, detail::address(options.mask),
      detail::address(options.scales), detail::address(options.ids), detail::address(options.k_input)},
      .named = {{"k", options.k}, {"metric", static_cast<int64_t>(options.metric)},
      {"bit_offset", options.bit_offset}, {"packed", options.packed}}},
      {&result.scores, &result.indices});
  return result;
}
inline NearestResult nearest(const NDArray& queries, const NDArray& items) {
  return tadpole::nearest(queries, items, NearestOptions{});
}

// negative

/// Negates x. Integers wrap.
/// @param x The values.
/// @return The type and shape of x.
inline NDArray negative(const NDArray& x) {
  return detail::run_typed({.op = "negative", .inputs = {&x}});
}

// non_max_suppression

struct NonMaxSuppressionOptions {
  detail::ByName by_name = detail::ByName();
  /// One element, which overrides the argument.
  std::optional<ArrayOrNumber> max_output_input = {};
  /// One element, which overrides the argument.
  std::optional<ArrayOrNumber> iou_threshold_input = {};
  /// One element, which overrides the argument.
  std::optional<ArrayOrNumber> score_threshold_input = {};
  /// The most boxes to keep for each batch and class. Needed, here or as an input.
  std::optional<int64_t> max_output = {};
  /// From 0 to 1. A box is dropped if its intersection over union with a kept one is above this. Needed, here
  /// or as an input.
  std::optional<double> iou_threshold = {};
  /// Only scores above this count, so never NaN. It is rounded to the type of scores.
  double score_threshold = -std::numeric_limits<double>::infinity();
  /// Each box is its centre's x and y, its width and its height.
  bool center_boxes = false;
};

/// For each batch and class, keeps the best boxes that overlap no better one that is kept.
/// @param boxes [b, n, 4]: each box is two opposite corners, in either order.
/// @param scores [b, c, n]. Of equal scores, the lower box goes first.
/// @return int64 [count, 3] of batch, class and box, by batch, class and falling score.
inline NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores,
    const NonMaxSuppressionOptions& options) {
  return detail::run_typed({.op = "non_max_suppression", .inputs = {&boxes, &scores,
      detail::address(options.max_output_input), detail::address(options.iou_threshold_input),
      detail::address(options.score_threshold_input)}, .named = {{"max_output", options.max_output},
      {"iou_threshold", options.iou_threshold}, {"score_threshold", options.score_threshold},
      {"center_boxes", options.center_boxes}}});
}
inline NDArray non_max_suppression(const NDArray& boxes, const NDArray& scores) {
  return tadpole::non_max_suppression(boxes, scores, NonMaxSuppressionOptions{});
}

// nonzero

struct NonzeroOptions {
  detail::ByName by_name = detail::ByName();
  /// If 0 or more, the number of rows: the list is cut or filled to it.
  int64_t size = -1;
  /// The value of the rows added to reach `size`. As an index, -1 means the last item, unless the gather has
  /// a fill or the scatter has skip_outside.
  int64_t fill = -1;
  /// With `packed`, the bit of each row that stands for position 0.
  int64_t bit_offset = 0;
  /// With `packed`, which requires it, how many bits of each row of x count.
  int64_t length = -1;
  /// The mask's last axis holds bits, least significant first, in words of any integer type.
  bool packed = false;
};

/// Lists the coordinates of the non-zero elements, in C order.
/// @param x NaN counts as non-zero, and -0.0 as zero.
/// @return int64 [count, rank of x].
inline NDArray nonzero(const NDArray& x, const NonzeroOptions& options) {
  return detail::run_typed({.op = "nonzero", .inputs = {&x}, .ints = {options.size, options.fill,
      options.bit_offset, options.length}, .bools = {options.packed}});
}
inline NDArray nonzero(const NDArray& x) {
  return tadpole::nonzero(x, NonzeroOptions{});
}

// not_equals

/// Whether x != y; true if either is NaN.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return bool, of the broadcast shape. x and y are compared in the type that they promote to, and uint64
/// with a signed type exactly.
inline NDArray not_equals(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "not_equals", .inputs = {&x, &y}});
}
inline NDArray not_equals(PlainNumber x, const NDArray& y) {
  return tadpole::not_equals(detail::number_beside("not_equals", x, y), y);
}
inline NDArray not_equals(const NDArray& x, PlainNumber y) {
  return tadpole::not_equals(x, detail::number_beside("not_equals", y, x));
}

// pack_bits

/// Packs the last axis of a mask into bits, least significant first.
/// @param mask One axis or more. Non-zero is true.
/// @return uint8, with eight positions of the last axis to a byte. Spare bits are 0.
inline NDArray pack_bits(const NDArray& mask) {
  return detail::run_typed({.op = "pack_bits", .inputs = {&mask}});
}

// pad

struct PadOptions {
  detail::ByName by_name = detail::ByName();
  /// One element, which overrides the argument and keeps every bit.
  std::optional<ArrayOrNumber> value_input = {};
  /// How the new positions are filled.
  PadMode mode = PadMode::kConstant;
  /// What the constant mode adds. An integer or bool x must be able to hold it.
  double value = 0.0;
};

/// Extends or crops each axis of x at both ends, as numpy.pad does.
/// @param x The values.
/// @param paddings [rank of x, 2]: how much to add before and after each axis. Negative amounts crop, first.
/// In constant mode a crop may pass the other end, if the length that results is not negative.
/// @return The type of x.
inline NDArray pad(const NDArray& x, const Paddings& paddings, const PadOptions& options) {
  return detail::run_typed({.op = "pad", .inputs = {&x, detail::address(detail::as_array(paddings)),
      detail::address(options.value_input)}, .ints = {static_cast<int64_t>(options.mode)},
      .floats = {options.value}});
}
inline NDArray pad(const NDArray& x, const Paddings& paddings) {
  return tadpole::pad(x, paddings, PadOptions{});
}

// penalize

struct PenalizeOptions {
  detail::ByName by_name = detail::ByName();
  /// Divides a seen token's logit if that is positive, and multiplies it if not. It is above 0, and 1 by
  /// default. Like each setting, it is one element, or has the leading axes of logits.
  std::optional<NDArray> repetition = {};
  /// Is then subtracted for each time that the token was seen. The default is 0.
  std::optional<NDArray> frequency = {};
  /// Is then subtracted once. The default is 0.
  std::optional<NDArray> presence = {};
};

/// Applies repetition, frequency and presence penalties to the tokens of a history.
/// @param logits The last axis has one for each token, and the leading axes count rows.
/// @param history The leading axes of logits, then the tokens seen so far. Negative ids are padding.
/// @return The logits after the penalties. It may be logits itself, and then costs what history does.
inline NDArray penalize(const NDArray& logits, const NDArray& history, const PenalizeOptions& options) {
  return detail::run_typed({.op = "penalize", .inputs = {&logits, &history,
      detail::address(options.repetition), detail::address(options.frequency),
      detail::address(options.presence)}});
}
inline NDArray penalize(const NDArray& logits, const NDArray& history) {
  return tadpole::penalize(logits, history, PenalizeOptions{});
}

// reduce_max

struct ReduceMaxOptions {
  detail::ByName by_name = detail::ByName();
  /// The axes to reduce, each once; none reduces them all.
  std::vector<int64_t> axes = {};
  /// Keep each reduced axis, with length 1.
  bool keep_dims = false;
};

/// The largest element along some axes, or NaN if there is one.
/// @param x The values.
/// @return The type of x.
inline NDArray reduce_max(const NDArray& x, const ReduceMaxOptions& options) {
  return detail::run_typed({.op = "reduce_max", .inputs = {&x}, .named = {{"axes", options.axes},
      {"keep_dims", options.keep_dims}}});
}
inline NDArray reduce_max(const NDArray& x) {
  return tadpole::reduce_max(x, ReduceMaxOptions{});
}

// reduce_mean

struct ReduceMeanOptions {
  detail::ByName by_name = detail::ByName();
  /// The axes to reduce, each once; none reduces them all.
  std::vector<int64_t> axes = {};
  /// Keep each reduced axis, with length 1.
  bool keep_dims = false;
};

/// The mean along some axes. The mean of nothing is NaN.
/// @param x The values.
/// @return The type of x if that is a float, and else float64.
inline NDArray reduce_mean(const NDArray& x, const ReduceMeanOptions& options) {
  return detail::run_typed({.op = "reduce_mean", .inputs = {&x}, .named = {{"axes", options.axes},
      {"keep_dims", options.keep_dims}}});
}
inline NDArray reduce_mean(const NDArray& x) {
  return tadpole::reduce_mean(x, ReduceMeanOptions{});
}

// reduce_min

struct ReduceMinOptions {
  detail::ByName by_name = detail::ByName();
  /// The axes to reduce, each once; none reduces them all.
  std::vector<int64_t> axes = {};
  /// Keep each reduced axis, with length 1.
  bool keep_dims = false;
};

/// The smallest element along some axes, or NaN if there is one.
/// @param x The values.
/// @return The type of x.
inline NDArray reduce_min(const NDArray& x, const ReduceMinOptions& options) {
  return detail::run_typed({.op = "reduce_min", .inputs = {&x}, .named = {{"axes", options.axes},
      {"keep_dims", options.keep_dims}}});
}
inline NDArray reduce_min(const NDArray& x) {
  return tadpole::reduce_min(x, ReduceMinOptions{});
}

// reduce_sum

struct ReduceSumOptions {
  detail::ByName by_name = detail::ByName();
  /// The axes to reduce, each once; none reduces them all.
  std::vector<int64_t> axes = {};
  /// Keep each reduced axis, with length 1.
  bool keep_dims = false;
};

/// The sum along some axes. The sum of nothing is 0.
/// @param x The values.
/// @return The type of x if that is a float, and else int64, which wraps.
inline NDArray reduce_sum(const NDArray& x, const ReduceSumOptions& options) {
  return detail::run_typed({.op = "reduce_sum", .inputs = {&x}, .named = {{"axes", options.axes},
      {"keep_dims", options.keep_dims}}});
}
inline NDArray reduce_sum(const NDArray& x) {
  return tadpole::reduce_sum(x, ReduceSumOptions{});
}

// remainder

/// What is left of x / y, with the sign of y, as Python's % has it.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to, which cannot be bool. If it is an
/// integer, a 0 in y is an error.
inline NDArray remainder(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "remainder", .inputs = {&x, &y}});
}
inline NDArray remainder(PlainNumber x, const NDArray& y) {
  return tadpole::remainder(detail::number_beside("remainder", x, y), y);
}
inline NDArray remainder(const NDArray& x, PlainNumber y) {
  return tadpole::remainder(x, detail::number_beside("remainder", y, x));
}

// sample

struct SampleOptions {
  detail::ByName by_name = detail::ByName();
  /// Divides the logits, and 0 keeps only the best token. The default is 1. Like each setting, it is one
  /// element, or has the leading axes of logits.
  std::optional<NDArray> temperature = {};
  /// Keeps the k best tokens. 0 or less, the default, keeps all.
  std::optional<NDArray> top_k = {};
  /// Then keeps the fewest best tokens whose probability reaches this, in (0, 1]. The default, 1, keeps all.
  std::optional<NDArray> top_p = {};
  /// Then keeps the tokens at least this many times as likely as the best, in [0, 1]. The default is 0.
  std::optional<NDArray> min_p = {};
  /// True for the tokens that are allowed. It broadcasts to logits.
  std::optional<NDArray> mask = {};
  /// With `packed`, the bit of each row that stands for position 0.
  int64_t bit_offset = 0;
  /// The mask's last axis holds bits, least significant first, in words of any integer type.
  bool packed = false;
};

struct SampleResult {
  /// The leading axes of logits, as int64. A row with no token left, or with NaN or +inf among its allowed
  /// logits, gives -1.
  NDArray tokens;
  /// The logarithm of each token's probability among those kept, as float32. It is NaN for -1.
  NDArray logprobs;
};

/// Draws one token for each row of logits, from those that filter_logits keeps.
/// @param logits The last axis has one for each token, and the leading axes count rows.
/// @param uniform A random number in [0, 1) for each row. The token drawn is the first, in index order, at
/// which the running probability exceeds it.
inline SampleResult sample(const NDArray& logits, const NDArray& uniform, const SampleOptions& options) {
  SampleResult result;
  detail::run_typed({.op = "sample", .inputs = {&logits, &uniform, detail::address(options.temperature),
      detail::address(options.top_k), detail::address(options.top_p), detail::address(options.min_p),
      detail::address(options.mask)}, .ints = {options.bit_offset}, .bools = {options.packed}},
      {&result.tokens, &result.logprobs});
  return result;
}
inline SampleResult sample(const NDArray& logits, const NDArray& uniform) {
  return tadpole::sample(logits, uniform, SampleOptions{});
}

// scatter_add

struct ScatterAddOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Adds updates to slices of x.
/// @param x The values before the updates.
/// @param indices Positions along the axis, in any shape. Without skip_outside, negative ones count from the
/// end.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_add(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterAddOptions& options) {
  return detail::run_typed({.op = "scatter_add", .inputs = {&x, &indices, &updates}, .ints = {options.axis},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_add(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_add(x, indices, updates, ScatterAddOptions{});
}

// scatter_elements

struct ScatterElementsOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// How an update meets the value that is there. A mean counts that value too, rounds integers down, and
  /// refuses bool.
  ScatterReduction reduction = ScatterReduction::kAssign;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Updates one element of x for each index: along axis 1, out[i, indices[i, j]] = updates[i, j].
/// @param x The values before the updates.
/// @param indices Positions along the axis. It has the rank of x, and is at most as long as x on every other
/// axis.
/// @param updates The type of x. It is one element, or at least as long as indices on each axis.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterElementsOptions& options) {
  return detail::run_typed({.op = "scatter_elements", .inputs = {&x, &indices, &updates},
      .ints = {options.axis, static_cast<int64_t>(options.reduction)}, .bools = {options.skip_outside}});
}
inline NDArray scatter_elements(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_elements(x, indices, updates, ScatterElementsOptions{});
}

// scatter_max

struct ScatterMaxOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Raises slices of x to the updates that are larger. A NaN wins.
/// @param x The values before the updates.
/// @param indices Positions along the axis, in any shape. Without skip_outside, negative ones count from the
/// end.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_max(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterMaxOptions& options) {
  return detail::run_typed({.op = "scatter_max", .inputs = {&x, &indices, &updates}, .ints = {options.axis},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_max(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_max(x, indices, updates, ScatterMaxOptions{});
}

// scatter_min

struct ScatterMinOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Lowers slices of x to the updates that are smaller. A NaN wins.
/// @param x The values before the updates.
/// @param indices Positions along the axis, in any shape. Without skip_outside, negative ones count from the
/// end.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_min(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterMinOptions& options) {
  return detail::run_typed({.op = "scatter_min", .inputs = {&x, &indices, &updates}, .ints = {options.axis},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_min(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_min(x, indices, updates, ScatterMinOptions{});
}

// scatter_mul

struct ScatterMulOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Multiplies slices of x by updates.
/// @param x The values before the updates.
/// @param indices Positions along the axis, in any shape. Without skip_outside, negative ones count from the
/// end.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_mul(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterMulOptions& options) {
  return detail::run_typed({.op = "scatter_mul", .inputs = {&x, &indices, &updates}, .ints = {options.axis},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_mul(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_mul(x, indices, updates, ScatterMulOptions{});
}

// scatter_nd_add

struct ScatterNdAddOptions {
  detail::ByName by_name = detail::ByName();
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Adds updates to elements or slices of x by their coordinates.
/// @param x The values before the updates.
/// @param indices Its last axis holds coordinates on the first axes of x.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather_nd would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_nd_add(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterNdAddOptions& options) {
  return detail::run_typed({.op = "scatter_nd_add", .inputs = {&x, &indices, &updates},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_nd_add(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_nd_add(x, indices, updates, ScatterNdAddOptions{});
}

// scatter_nd_update

struct ScatterNdUpdateOptions {
  detail::ByName by_name = detail::ByName();
  /// How an update meets the value that is there. A mean counts that value too, rounds integers down, and
  /// refuses bool.
  ScatterReduction reduction = ScatterReduction::kAssign;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Updates elements or slices of x by their coordinates.
/// @param x The values before the updates.
/// @param indices Its last axis holds coordinates on the first axes of x.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather_nd would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_nd_update(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterNdUpdateOptions& options) {
  return detail::run_typed({.op = "scatter_nd_update", .inputs = {&x, &indices, &updates},
      .ints = {static_cast<int64_t>(options.reduction)}, .bools = {options.skip_outside}});
}
inline NDArray scatter_nd_update(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_nd_update(x, indices, updates, ScatterNdUpdateOptions{});
}

// scatter_sub

struct ScatterSubOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Subtracts updates from slices of x.
/// @param x The values before the updates.
/// @param indices Positions along the axis, in any shape. Without skip_outside, negative ones count from the
/// end.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_sub(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterSubOptions& options) {
  return detail::run_typed({.op = "scatter_sub", .inputs = {&x, &indices, &updates}, .ints = {options.axis},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_sub(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_sub(x, indices, updates, ScatterSubOptions{});
}

// scatter_upd

struct ScatterUpdOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis of x that indices points into.
  int64_t axis = 0;
  /// Skips each update with an index outside 0 to n - 1. Without it, -1 means the last item, so set it if the
  /// indices may be padded with -1.
  bool skip_outside = false;
};

/// Replaces slices of x. Of several updates to one slice, the last stays.
/// @param x The values before the updates.
/// @param indices Positions along the axis, in any shape. Without skip_outside, negative ones count from the
/// end.
/// @param updates The type of x. It is one element, or broadcasts to the shape that gather would give.
/// @return x after the updates, applied in the order of indices. It may be x itself.
inline NDArray scatter_upd(const NDArray& x, const NDArray& indices, const NDArray& updates,
    const ScatterUpdOptions& options) {
  return detail::run_typed({.op = "scatter_upd", .inputs = {&x, &indices, &updates}, .ints = {options.axis},
      .bools = {options.skip_outside}});
}
inline NDArray scatter_upd(const NDArray& x, const NDArray& indices, const NDArray& updates) {
  return tadpole::scatter_upd(x, indices, updates, ScatterUpdOptions{});
}

// searchsorted

struct SearchsortedOptions {
  detail::ByName by_name = detail::ByName();
  /// A value goes after its equals; otherwise before them.
  bool right = false;
};

/// Finds where each value would go in a sorted row. NaN is the largest.
/// @param sorted [n], or [..., n] with the leading axes of values. Each row ascends, which is not checked.
/// @param values They are compared with sorted in the type that the two promote to.
/// @return int64 from 0 to n, in the shape of values.
inline NDArray searchsorted(const NDArray& sorted, const NDArray& values,
    const SearchsortedOptions& options) {
  return detail::run_typed({.op = "searchsorted", .inputs = {&sorted, &values}, .bools = {options.right}});
}
inline NDArray searchsorted(const NDArray& sorted, const NDArray& values) {
  return tadpole::searchsorted(sorted, values, SearchsortedOptions{});
}

// select

struct SelectOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis that a row mask runs along.
  int64_t axis = 0;
};

/// Takes elements, or whole slices along an axis, from x where cond is true and from y elsewhere.
/// @param cond The shape of x, or one element, or one element for each position of `axis`.
/// @param x The values where cond is true.
/// @param y The values where cond is false; the shape of x.
/// @return The shape of x, in the type that x and y promote to.
inline NDArray select(const NDArray& cond, const NDArray& x, const NDArray& y, const SelectOptions& options) {
  return detail::run_typed({.op = "select", .inputs = {&cond, &x, &y}, .ints = {options.axis}});
}
inline NDArray select(const NDArray& cond, const NDArray& x, const NDArray& y) {
  return tadpole::select(cond, x, y, SelectOptions{});
}

// shape

/// Gives the lengths of x as an array, so that a graph can compute with them.
/// @param x Its elements are not read.
/// @return int64 [rank of x].
inline NDArray shape(const NDArray& x) {
  return detail::run_typed({.op = "shape", .inputs = {&x}});
}

// sigmoid

/// The logistic function, 1 / (1 + exp(-x)).
/// @param x The values.
/// @return The type and shape of x.
inline NDArray sigmoid(const NDArray& x) {
  return detail::run_typed({.op = "sigmoid", .inputs = {&x}});
}

// softmax

struct SoftmaxOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis that the rows run along.
  int64_t axis = -1;
};

/// exp(x) over its sum along an axis, which turns logits into probabilities.
/// @param x The logits. A row gives NaN if it has a NaN or +inf, or only -inf.
/// @return The shape and type of x.
inline NDArray softmax(const NDArray& x, const SoftmaxOptions& options) {
  return detail::run_typed({.op = "softmax", .inputs = {&x}, .ints = {options.axis}});
}
inline NDArray softmax(const NDArray& x) {
  return tadpole::softmax(x, SoftmaxOptions{});
}

// sort

struct SortOptions {
  detail::ByName by_name = detail::ByName();
  /// The axis to sort along.
  int64_t axis = -1;
  /// The largest first; otherwise the smallest.
  bool descending = false;
};

/// Sorts along an axis. Equal elements keep their order, in both directions.
/// @param x The values to sort. NaN is the largest, and -0.0 equals 0.0.
/// @return The shape and type of x. Every element keeps its bits.
inline NDArray sort(const NDArray& x, const SortOptions& options) {
  return detail::run_typed({.op = "sort", .inputs = {&x}, .ints = {options.axis},
      .bools = {options.descending}});
}
inline NDArray sort(const NDArray& x) {
  return tadpole::sort(x, SortOptions{});
}

// sqrt

/// The square root; NaN below 0.
/// @param x The values.
/// @return The type and shape of x.
inline NDArray sqrt(const NDArray& x) {
  return detail::run_typed({.op = "sqrt", .inputs = {&x}});
}

// subtract

/// Subtracts y from x. They cannot both be bool.
/// @param x The left operand.
/// @param y The right operand; it broadcasts with x.
/// @return The broadcast shape, in the type that x and y promote to. Integers wrap.
inline NDArray subtract(const NDArray& x, const NDArray& y) {
  return detail::run_typed({.op = "subtract", .inputs = {&x, &y}});
}
inline NDArray subtract(PlainNumber x, const NDArray& y) {
  return tadpole::subtract(detail::number_beside("subtract", x, y), y);
}
inline NDArray subtract(const NDArray& x, PlainNumber y) {
  return tadpole::subtract(x, detail::number_beside("subtract", y, x));
}

// unique

struct UniqueResult {
  /// [count], ascending, with NaN last. Each has the bits of its first occurrence.
  NDArray values;
  /// int64 [count]: where each value first occurs, as a position of x in C order.
  NDArray first;
  /// int64, in the shape of x: the index of each element in `values`.
  NDArray inverse;
  /// int64 [count]: how often each value occurs.
  NDArray counts;
};

/// The distinct values of all of x, where they stand, and how often each occurs.
/// @param x The values. All NaNs count as one value, and so do -0.0 and 0.0.
inline UniqueResult unique(const NDArray& x) {
  UniqueResult result;
  detail::run_typed({.op = "unique", .inputs = {&x}},
      {&result.values, &result.first, &result.inverse, &result.counts});
  return result;
}

// unpack_bits

struct UnpackBitsOptions {
  detail::ByName by_name = detail::ByName();
  /// The bit of each row that stands for position 0.
  int64_t bit_offset = 0;
};

/// Gives one bool for each bit of a packed mask.
/// @param bits The last axis holds bits, least significant first.
/// @param length How many bits to take from each row.
/// @return bool, in the shape of bits but with `length` for the last axis.
inline NDArray unpack_bits(const NDArray& bits, int64_t length, const UnpackBitsOptions& options) {
  return detail::run_typed({.op = "unpack_bits", .inputs = {&bits}, .ints = {length, options.bit_offset}});
}
inline NDArray unpack_bits(const NDArray& bits, int64_t length) {
  return tadpole::unpack_bits(bits, length, UnpackBitsOptions{});
}

// where

struct WhereOptions {
  detail::ByName by_name = detail::ByName();
  /// With `packed`, the bit of each row that stands for position 0.
  int64_t bit_offset = 0;
  /// The mask's last axis holds bits, least significant first, in words of any integer type.
  bool packed = false;
};

/// Takes each element from x where cond is true, and from y elsewhere.
/// @param cond The mask. All three inputs broadcast, but for the last axis of a packed mask.
/// @param x The values where cond is true.
/// @param y The values where cond is false.
/// @return The broadcast shape, in the type that x and y promote to.
inline NDArray where(const NDArray& cond, const NDArray& x, const NDArray& y, const WhereOptions& options) {
  return detail::run_typed({.op = "where", .inputs = {&cond, &x, &y}, .ints = {options.bit_offset},
      .bools = {options.packed}});
}
inline NDArray where(const NDArray& cond, const NDArray& x, const NDArray& y) {
  return tadpole::where(cond, x, y, WhereOptions{});
}
inline NDArray where(const NDArray& cond, PlainNumber x, const NDArray& y, const WhereOptions& options) {
  return tadpole::where(cond, detail::number_beside("where", x, y), y, options);
}
inline NDArray where(const NDArray& cond, PlainNumber x, const NDArray& y) {
  return tadpole::where(cond, detail::number_beside("where", x, y), y, WhereOptions{});
}
inline NDArray where(const NDArray& cond, const NDArray& x, PlainNumber y, const WhereOptions& options) {
  return tadpole::where(cond, x, detail::number_beside("where", y, x), options);
}
inline NDArray where(const NDArray& cond, const NDArray& x, PlainNumber y) {
  return tadpole::where(cond, x, detail::number_beside("where", y, x), WhereOptions{});
}

}  // namespace tadpole
