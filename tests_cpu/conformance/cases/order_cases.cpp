// Valid calls of top_k, argmax, argmin, hardmax and onehot.
#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/axes.h"
#include "conformance/case.h"
#include "conformance/cases/patterns.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/order_oracle.h"

namespace conformance {
namespace {

/// What a suite fixes about x. The rest is random.
struct Scores {
  Dims shape;
  int64_t axis;
  std::optional<Pattern> pattern = {};
  std::optional<Type> type = {};
};

constexpr int64_t kTypeCount = std::ssize(kAllTypes);
constexpr int64_t kPairs = kPatternCount * kTypeCount;

Pattern pattern_at(int64_t index) {
  return static_cast<Pattern>(index % kPatternCount);
}

Type type_at(int64_t index) {
  return kAllTypes.at(index % kTypeCount);
}

/// Scores are mostly floats, so those come up more often.
Type score_type(Random& random) {
  return random.one_in(2) ? random.pick(kAllTypes)
                          : random.pick({kFloat32, kFloat32, kFloat16, kBFloat16, kFloat64});
}

Case case_with_scores(Random& random, const char* op, const Scores& x) {
  const Pattern pattern = x.pattern.value_or(pattern_at(random.below(kPatternCount)));
  Tensor values = patterned_values(random, x.type.value_or(score_type(random)), x.shape, x.axis, pattern);
  return {op,
          {lay_out(random, std::move(values), random.one_in(2) ? Order::kC : random_input_order(random))}};
}

Input top_k_mask(Random& random, const Scores& x) {
  const Dims shape = random.one_in(2) ? x.shape : random_broadcast_source(random, x.shape);
  return lay_out(random, random_mask(random, random_mask_type(random), shape, random_density(random)));
}

Case top_k_case(Random& random, const Scores& x, int64_t k, std::optional<Input> mask = {}) {
  Case test = case_with_scores(random, "top_k", x);
  const bool sorted = !random.one_in(3);
  const bool largest = !random.one_in(3);
  test.outputs =
      oracle::top_k(test.inputs[0].values, k, x.axis, sorted, largest, mask ? &mask->values : nullptr);
  if (random.one_in(5)) {
    test.inputs.push_back(integer_input(random, one_element_shape(random), {k}));
    test.shape_inputs = {1};
    k = random.pick({1, 1, 0, 1 << 30});  // the input overrides it
  }
  if (mask) {
    if (test.inputs.size() == 1) mask->name = "mask";
    test.inputs.push_back(std::move(*mask));
  }
  test.iargs =
      without_defaults<int64_t>(random, {k, spell_axis(random, x.axis, std::ssize(x.shape))}, {1, -1});
  test.bargs = without_defaults<uint8_t>(random, {sorted, largest}, {1, 1});
  return test;
}

Case arg_extreme_case(Random& random, const Scores& x, bool over_all) {
  const bool largest = random.one_in(2);
  const bool keep_dims = random.one_in(3);
  const bool last_tie = random.one_in(3);
  Case test = case_with_scores(random, largest ? "argmax" : "argmin", x);
  const Tensor& values = test.inputs[0].values;
  test.bargs = without_defaults<uint8_t>(random, {keep_dims, last_tie}, {0, 0});
  if (over_all) {
    const Tensor found = oracle::arg_extreme(values.reshaped({values.size()}), 0, largest, last_tie);
    test.outputs = {found.reshaped(Dims(keep_dims ? values.rank() : 0, 1))};
  } else {
    const Tensor found = oracle::arg_extreme(values, x.axis, largest, last_tie);
    test.outputs = {keep_dims ? found : found.reshaped(replace_axis(x.shape, x.axis, {}))};
    test.iargs = {spell_axis(random, x.axis, values.rank())};
  }
  return test;
}

Case argmax_along(Random& random, const Scores& x) {
  return arg_extreme_case(random, x, x.shape.size() == 1 && random.one_in(2));
}

Case hardmax_case(Random& random, const Scores& x) {
  Case test = case_with_scores(random, "hardmax", x);
  const bool all_ties = random.one_in(2);
  test.iargs = without_defaults<int64_t>(random, {spell_axis(random, x.axis, std::ssize(x.shape))}, {-1});
  test.bargs = without_defaults<uint8_t>(random, {all_ties}, {0});
  test.outputs = {oracle::hardmax(test.inputs[0].values, x.axis, all_ties)};
  test.in_place = true;
  return test;
}

Scores any_lines(Random& random) {
  const Dims shape = random_shape_with_an_axis(random);
  return {shape, random_axis(random, shape)};
}

/// Each length up to 140 along the last axis, then each width up to 70 beside an outer axis.
Scores lines_of_every_length(Random& random, int64_t index) {
  const int64_t form = index / 4;
  if (form < 140) return {{random.pick({1, 2, 5, 17, 33}), form + 1}, 1};
  return {{random.between(1, 2), random.pick({2, 3, 9, 40}), form - 139}, 1};
}
constexpr int64_t kEveryLengthCount = int64_t{4} * (140 + 70);

/// Every pattern in every type, at lengths where filters, blocks and narrow counters come into play.
Scores long_lines(Random& random, int64_t index) {
  const int64_t length = random.one_in(4) ? length_near_a_block(random) : random.between(200, 5000);
  const int64_t count = length > 5000 ? 1 : random.between(1, 3);
  return {{count, length}, 1, pattern_at(index), type_at(index / kPatternCount)};
}

Scores outer_lines(Random& random, int64_t index) {
  const int64_t length = random.pick({5, 64, 130, 257, 600, 3000});
  const int64_t inner = std::max<int64_t>(2, random.between(2, 14000 / length));
  if (index % 50 == 49) return {{65536 + random.between(1, 300), 2}, 0, Pattern::kAscending};
  return {{random.between(1, 2), length, inner}, 1, pattern_at(index)};
}

/// Every pattern in every type, in enough rows to fill the lanes: short ones, then long ones along an outer
/// axis.
Scores many_lines(Random& random, int64_t index) {
  const int64_t count = random.between(16, 21);
  if (index < kPairs)
    return {{count, random.between(4, 300)}, 1, pattern_at(index), type_at(index / kPatternCount)};
  return {{random.between(1025, 1500), count}, 0, pattern_at(index), type_at(index / kPatternCount)};
}

/// Rows of a few elements, in one batch or several.
Scores tiny_lines(Random& random, int64_t index) {
  return {{random.pick({15, 17, 100, 2100}), random.between(1, 4)},
          1,
          pattern_at(index),
          type_at(index / kPatternCount)};
}

/// Long rows, short rows, one huge row, a few huge rows, and wide and narrow outer axes.
Scores threaded_lines(Random& random, int64_t index) {
  const Type type = score_type(random);
  const int64_t size = random.between(1 << 20, 5 << 18) / std::max(2, type.width) * (index % 6 == 2 ? 2 : 1);
  const int64_t length = std::array<int64_t, 6>{random.between(2000, 40000),
                                                random.between(2, 130),
                                                size,
                                                size / 3,
                                                random.between(20, 900),
                                                size / 5}
                             .at(index % 6);
  if (index % 6 < 4) return {{size / length, length}, 1, pattern_at(index), type};
  return {{length, size / length}, 0, pattern_at(index), type};
}

int64_t any_k(Random& random, int64_t length) {
  const int64_t k =
      random.pick<int64_t>({1, 2, random.between(0, 9), random.between(1, 17), random.between(15, 70),
                            random.between(0, length), random.between(0, length), length - 1, length});
  return std::clamp<int64_t>(k, 0, length);
}

/// Mostly a small part of a long line.
int64_t usual_k(Random& random, int64_t length) {
  const int64_t k =
      random.pick<int64_t>({1, random.between(2, 16), random.between(2, 16), random.between(17, 130),
                            random.between(130, 1100), length / random.between(8, 64) + 1});
  return std::min(k, length);
}

Case top_k_of_any(Random& random, const Scores& x) {
  return top_k_case(random, x, any_k(random, x.shape[x.axis]));
}

Case top_k_of_few(Random& random, const Scores& x) {
  return top_k_case(random, x, usual_k(random, x.shape[x.axis]));
}

Case masked_top_k_of_any(Random& random, const Scores& x) {
  const int64_t k = any_k(random, x.shape[x.axis]) + (random.one_in(3) ? random.between(1, 3) : 0);
  return top_k_case(random, x, k, top_k_mask(random, x));
}

Case masked_top_k_of_few(Random& random, const Scores& x) {
  const int64_t k = usual_k(random, x.shape[x.axis]);
  return top_k_case(random, x, k, top_k_mask(random, x));
}

/// Long rows of a few distinct values, among them the worst in either direction, of which about k are
/// allowed.
Case masked_top_k_ties(Random& random, int64_t index) {
  const Type type = type_at(index);
  const Dims shape{
      2, random.pick({random.between(1, 140), random.between(140, 900), random.between(8000, 20000)})};
  const int64_t k = random.between(1, 40);
  const std::array<uint64_t, 6> choices{0,
                                        all_bits(type),
                                        sign_bit(type),
                                        sign_bit(type) - 1,
                                        1,
                                        type.kind == Kind::kFloat ? encode(type, -INFINITY) : 0};
  Tensor values(type, shape);
  Tensor mask(kBool, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, random.pick(choices));
  for (int64_t left = random.between(k, 3 * k); left > 0; --left) mask.set_bits(random.below(mask.size()), 1);
  const bool sorted = random.one_in(2);
  const bool largest = random.one_in(2);
  Case test{"top_k",
            {lay_out_unchanged(random, values), lay_out_unchanged(random, mask)},
            {k},
            {},
            {sorted, largest}};
  test.inputs[1].name = "mask";
  test.outputs = oracle::top_k(values, k, 1, sorted, largest, &mask);
  return test;
}

Case top_k_large_k(Random& random, int64_t index) {
  const int64_t length = index % 16 == 15 ? random.between(65537, 70000) : random.between(300, 6000);
  const int64_t k =
      random.pick<int64_t>({length, length - 1, length / 2, random.between(length / 8, length)});
  return top_k_case(random, {{length}, 0, pattern_at(index)}, k);
}

/// Rows that get a lane each, whose keys are too close for tickets to order, in and around the last place.
Case top_k_close_keys(Random& random, int64_t index) {
  constexpr std::array kPatterns{Pattern::kClustered, Pattern::kClustered, Pattern::kFewValued,
                                 Pattern::kSpikes};
  const int64_t length = index % 20 == 0 ? random.between(500, 1024) : random.between(3, 130);
  const int64_t k = random.between(2, std::min<int64_t>(length, random.pick({8, 20, 128})));
  const int64_t count = random.between(16, 35);
  const bool along_rows = random.one_in(2);
  return top_k_case(random,
                    {along_rows ? Dims{count, length} : Dims{length, count}, along_rows ? 1 : 0,
                     kPatterns.at(index % 4), random.pick({kFloat32, kFloat64, kInt32, kInt64})},
                    k);
}

/// The best elements of a long row lie together, so that the maxima of groups give a low floor.
Case top_k_best_together(Random& random, int64_t index) {
  constexpr std::array kPatterns{Pattern::kAscending, Pattern::kDescending, Pattern::kSawtooth};
  const int64_t k = random.between(17, 300);
  const int64_t length = std::max<int64_t>(40 * k, 8192) + random.below(4000);
  return top_k_case(random, {{length}, 0, kPatterns.at(index % 3), type_at(index)}, k);
}

Case top_k_one_huge_row(Random& random, int64_t index) {
  const int64_t length = random.between(270000, 330000) * (index % 4 == 2 ? 4 : 1);
  return top_k_of_few(random, {{length}, 0, pattern_at(index)});
}

Case top_k_threaded_large_k(Random& random, int64_t index) {
  const Dims shape =
      index % 2 == 0 ? Dims{1, random.between(140000, 150000)} : Dims{40, random.between(2000, 3000)};
  return top_k_case(random, {shape, 1}, index % 4 < 2 ? shape[1] : shape[1] / 3);
}

Case argmax_any(Random& random, int64_t index) {
  const bool over_all = index % 3 == 0;
  Scores x = index % 60 == 0 ? Scores{{}, 0} : any_lines(random);
  for (int64_t axis = 0; axis < std::ssize(x.shape); ++axis) {
    if (x.shape[axis] == 0 && (over_all || axis == x.axis)) x.shape[axis] = 1;
  }
  return arg_extreme_case(random, x, over_all);
}

Case argmax_threaded_over_all(Random& random, int64_t index) {
  const Dims shape{random.between(3, 5), random.between(200, 300), random.between(400, 500)};
  return arg_extreme_case(random, {shape, random.below(3), pattern_at(index * 2)}, true);
}

/// Mostly within -depth to depth, but also just outside, far outside, and right only in their low bits.
Input onehot_indices(Random& random, const Dims& shape, int64_t depth) {
  const Type type = random.one_in(2) ? kInt64 : random.pick(kIntegerTypes);
  Tensor indices = random_values(random, type, shape);
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t near = random.between(random.one_in(3) ? -depth - 1 : 0, depth);
    if (!random.one_in(10)) indices.set_bits(i, random.one_in(12) ? near + (int64_t{1} << 32) : near);
  }
  return lay_out(random, std::move(indices));
}

Case onehot_case(Random& random, const Dims& shape, int64_t axis, int64_t depth, Type type) {
  Case test{"onehot", {onehot_indices(random, shape, depth)}};
  const int64_t input_count = random.pick({1, 1, 2, 3, 4, 4});
  const bool wrap_negative = random.one_in(2);
  test.bargs = without_defaults<uint8_t>(random, {wrap_negative}, {0});
  test.iargs = {spell_axis(random, axis, std::ssize(shape) + 1), depth};
  test.dargs =
      without_defaults<Type>(random, {input_count > 2 ? random.pick({kFloat32, kInt8}) : type}, {kFloat32});

  std::array values{convert(integers(kInt8, {}, {1}), type), Tensor(type, {})};
  for (int64_t i = 0, count = random.below(3); i < count; ++i) {
    const Tensor value = fitting_value(random, kFloat64, type);
    test.targs.push_back(static_cast<double>(decode(kFloat64, value.bits(0))));
    values.at(i) = convert(value, type);
  }
  if (input_count > 1) {
    test.inputs.push_back(integer_input(random, one_element_shape(random), {depth}));
    test.shape_inputs = {1};
    test.iargs =
        random.one_in(2) ? Dims{test.iargs[0], 3} : without_defaults<int64_t>(random, {test.iargs[0]}, {-1});
  }
  for (int64_t i = 0; i + 2 < input_count; ++i) {
    const Tensor value = i == 1 && random.one_in(3) ? fitting_value(random, random.pick(kAllTypes), type)
                                                    : random_values(random, type, one_element_shape(random));
    test.inputs.push_back(lay_out(random, value));
    values.at(i) = convert(value, type);
  }
  test.outputs = {oracle::onehot(test.inputs[0].values, axis, depth, values[0], values[1], wrap_negative)};
  return test;
}

Case onehot_any(Random& random, int64_t index) {
  Dims shape = random_shape(random);
  if (shape.size() == 32) shape.pop_back();
  const int64_t deepest = std::min<int64_t>(300, 4000 / (1 + element_count(shape)));
  const int64_t axis = random.one_in(2) ? std::ssize(shape) : random.between(0, std::ssize(shape));
  return onehot_case(random, shape, axis, random.between(0, random.one_in(2) ? 4 : deepest), type_at(index));
}

/// Skips the input depth, on or both, so that the argument of that name counts.
Case onehot_skipping(Random& random, int64_t index) {
  const bool has_depth = index % 4 == 0;
  const bool has_on = index % 4 >= 2;
  const bool has_off = index % 4 != 3;
  const Type type = type_at(index / 4);
  const int64_t depth = random.between(0, 9);
  const int64_t axis = random.below(3);
  Case test{"onehot", {onehot_indices(random, {3, random.between(1, 20)}, depth)}};
  test.iargs = {spell_axis(random, axis, 3), has_depth ? depth + 1 : depth};
  test.dargs = {has_on ? random.pick(kAllTypes) : type};
  if (has_depth) {
    test.inputs.push_back(integer_input(random, one_element_shape(random), {depth}));
    test.inputs.back().name = random.pick({"", "depth"});
    test.shape_inputs = {1};
  }
  const auto level = [&](const char* name, bool is_input) {
    const Tensor argument = fitting_value(random, kFloat64, type);
    test.targs.push_back(static_cast<double>(decode(kFloat64, argument.bits(0))));
    if (!is_input) return convert(argument, type);
    test.inputs.push_back(lay_out(random, random_values(random, type, one_element_shape(random))));
    test.inputs.back().name = name;
    return test.inputs.back().values;
  };
  const Tensor on = level("on", has_on);
  const Tensor off = level("off", has_off);
  test.outputs = {oracle::onehot(test.inputs[0].values, axis, depth, on, off, false)};
  return test;
}

Case onehot_threaded(Random& random, int64_t index) {
  const Type type = kTypeOfEachWidth.at(index % 4);
  const int64_t size = random.between(1 << 20, 3 << 19) / std::max(1, type.width / 2);
  const int64_t depth =
      std::array<int64_t, 3>{random.between(3, 12), random.between(100, 2000), size / 2}.at(index % 3);
  return onehot_case(random, {2, size / depth / 2}, random.pick({0, 1, 2, 2}), depth, type);
}

Case streaming(Random& random, int64_t index) {
  if (index == 0) return onehot_case(random, {5003}, 1, 1001, kInt64);
  return hardmax_case(random, {{2003, 1301}, 1, Pattern::kScores, kFloat64});
}

/// With a quarter of the output, and with all of it, past a cache of 32 MB.
Case onehot_streaming(Random& random, int64_t index) {
  if (index == 0) return onehot_case(random, {1601, 7}, 1, 301, kFloat32);
  if (index == 1) return onehot_case(random, {100003}, 1, 17, kFloat64);
  return onehot_case(random, {641}, 1, 10007, kInt64);
}

using LineShape = Scores (*)(Random& random, int64_t index);
using MakeCall = Case (*)(Random& random, const Scores& x);

Suite suite_of(const char* name, int64_t count, Scale scale, LineShape lines, MakeCall call) {
  return {name, count, scale,
          [=](Random& random, int64_t index) { return call(random, lines(random, index)); }};
}

std::vector<Suite> suites() {
  const LineShape any = [](Random& random, int64_t /*index*/) { return any_lines(random); };
  return {
      suite_of("top_k", 1500, Scale::kSmall, any, top_k_of_any),
      suite_of("top_k_every_length", kEveryLengthCount, Scale::kSmall, lines_of_every_length, top_k_of_any),
      suite_of("top_k_long_rows", 3 * kPairs, Scale::kSmall, long_lines, top_k_of_few),
      suite_of("top_k_outer_axis", 100, Scale::kSmall, outer_lines, top_k_of_few),
      suite_of("top_k_many_rows", 2 * kPairs, Scale::kSmall, many_lines, top_k_of_few),
      {"top_k_large_k", 8 * kPatternCount, Scale::kSmall, top_k_large_k},
      {"top_k_close_keys", 160, Scale::kSmall, top_k_close_keys},
      {"top_k_best_together", 6 * kTypeCount, Scale::kSmall, top_k_best_together},
      suite_of("top_k_threaded", 18, Scale::kThreaded, threaded_lines, top_k_of_few),
      {"top_k_threaded_one_row", kPatternCount, Scale::kThreaded, top_k_one_huge_row},
      {"top_k_threaded_large_k", 4, Scale::kThreaded, top_k_threaded_large_k},
      suite_of("top_k_masked", 1000, Scale::kSmall, any, masked_top_k_of_any),
      suite_of("top_k_masked_long_rows", kPairs, Scale::kSmall, long_lines, masked_top_k_of_few),
      suite_of("top_k_masked_outer_axis", 40, Scale::kSmall, outer_lines, masked_top_k_of_few),
      {"top_k_masked_ties", 16 * kTypeCount, Scale::kSmall, masked_top_k_ties},
      suite_of("top_k_masked_threaded", 12, Scale::kThreaded, threaded_lines, masked_top_k_of_few),
      {"argmax", 1200, Scale::kSmall, argmax_any},
      suite_of("argmax_every_length", kEveryLengthCount, Scale::kSmall, lines_of_every_length, argmax_along),
      suite_of("argmax_long_rows", 2 * kPairs, Scale::kSmall, long_lines, argmax_along),
      suite_of("argmax_tiny_rows", kPairs, Scale::kSmall, tiny_lines, argmax_along),
      suite_of("argmax_outer_axis", 100, Scale::kSmall, outer_lines, argmax_along),
      suite_of("argmax_threaded", 18, Scale::kThreaded, threaded_lines, argmax_along),
      {"argmax_threaded_over_all", 7, Scale::kThreaded, argmax_threaded_over_all},
      suite_of("hardmax", 600, Scale::kSmall, any, hardmax_case),
      suite_of("hardmax_long_rows", kPairs, Scale::kSmall, long_lines, hardmax_case),
      suite_of("hardmax_outer_axis", 50, Scale::kSmall, outer_lines, hardmax_case),
      suite_of("hardmax_threaded", 6, Scale::kThreaded, threaded_lines, hardmax_case),
      {"onehot", 1000, Scale::kSmall, onehot_any},
      {"onehot_skipped_inputs", 8 * kTypeCount, Scale::kSmall, onehot_skipping},
      {"onehot_threaded", 12, Scale::kThreaded, onehot_threaded},
      {"onehot_streaming", 3, Scale::kStreaming, onehot_streaming},
      {"onehot_and_hardmax_streaming", 2, Scale::kStreaming, streaming},
  };
}

const Registration registration("order", suites);

}  // namespace
}  // namespace conformance
