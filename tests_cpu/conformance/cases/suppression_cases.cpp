// non_max_suppression: its oracle, its valid calls and its errors.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

constexpr const char* kSuppressionOp = "non_max_suppression";
constexpr double kNoThreshold = -std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr std::array kBoxTypes{kFloat32, kFloat16, kFloat32, kBFloat16, kFloat64};

struct SuppressionArguments {
  int64_t max_output;
  double iou_threshold;
  double score_threshold = kNoThreshold;
  bool center_boxes = false;
};

/// The lower and the upper end of a box on each of two axes.
using BoxEnds = std::array<std::array<double, 2>, 2>;

/// Each step is rounded to float32 unless `is_wide`. Going through a double does not change such a result.
bool overlap_exceeds(const BoxEnds& a, const BoxEnds& b, double threshold, bool is_wide) {
  const auto round = [&](double value) { return is_wide ? value : static_cast<float>(value); };
  double shared = 1;
  double area_a = 1;
  double area_b = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const double low = std::max(a[axis][0], b[axis][0]);
    const double high = std::min(a[axis][1], b[axis][1]);
    if (high <= low) return false;
    shared = round(shared * round(high - low));
    area_a = round(area_a * round(a[axis][1] - a[axis][0]));
    area_b = round(area_b * round(b[axis][1] - b[axis][0]));
  }
  return round(shared / round(round(area_a + area_b) - shared)) > round(threshold);
}

BoxEnds box_ends(const Tensor& boxes, int64_t box, bool is_centered) {
  BoxEnds ends{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto first = static_cast<double>(decode(boxes.type(), boxes.bits(4 * box + axis)));
    const auto second = static_cast<double>(decode(boxes.type(), boxes.bits(4 * box + 2 + axis)));
    ends[axis] = first > second ? std::array{second, first} : std::array{first, second};
    if (is_centered) ends[axis] = {first - second / 2, first + second / 2};  // exact, for these cases' boxes
  }
  return ends;
}

Tensor suppression_oracle(const Tensor& boxes, const Tensor& scores, const SuppressionArguments& arguments) {
  const long double floor = decode(scores.type(), encode(scores.type(), arguments.score_threshold));
  const int64_t classes = scores.shape()[1];
  const int64_t length = scores.shape()[2];
  Dims selected;
  for (int64_t row = 0; row < scores.shape()[0] * classes; ++row) {
    std::vector<std::pair<long double, int64_t>> ranked;
    for (int64_t box = 0; box < length; ++box) {
      const long double score = decode(scores.type(), scores.bits(row * length + box));
      if (score > floor) ranked.emplace_back(-score, box);
    }
    std::ranges::sort(ranked);
    std::vector<BoxEnds> kept;
    for (const auto& candidate : ranked) {
      if (std::ssize(kept) == arguments.max_output) break;
      const BoxEnds ends = box_ends(boxes, row / classes * length + candidate.second, arguments.center_boxes);
      const auto suppresses = [&](const BoxEnds& other) {
        return overlap_exceeds(ends, other, arguments.iou_threshold, boxes.type() == kFloat64);
      };
      if (std::ranges::any_of(kept, suppresses)) continue;
      kept.push_back(ends);
      selected.insert(selected.end(), {row / classes, row % classes, candidate.second});
    }
  }
  return integers(kInt64, {std::ssize(selected) / 3, 3}, selected);
}

Tensor float_tensor(Type type, const Dims& shape, const std::vector<double>& numbers) {
  Tensor tensor(type, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, encode(type, numbers.at(i)));
  return tensor;
}

/// On a grid, so that many overlaps equal the threshold. Some are flipped, empty, infinite or NaN.
Tensor random_boxes(Random& random, Type type, int64_t batches, int64_t count, bool is_centered) {
  const int64_t field = random.pick({3, 10, 40});
  std::vector<double> numbers;
  for (int64_t box = 0; box < batches * count; ++box) {
    const Dims place{random.below(field), random.below(field)};
    for (const int64_t start : place) numbers.push_back(static_cast<double>(start));
    for (const int64_t start : place)
      numbers.push_back(static_cast<double>(random.between(-2, 8) + (is_centered ? 0 : start)));
    if (random.one_in(30))
      numbers[4 * box + random.below(4)] = random.pick({kNotANumber, kNoThreshold, -kNoThreshold});
  }
  return float_tensor(type, {batches, count, 4}, numbers);
}

/// Any bits, or tenths, which tie with one another and with the rounded threshold.
Tensor random_scores(Random& random, Type type, const Dims& shape) {
  if (random.one_in(2)) return random_values(random, type, shape);
  const int64_t steps = random.pick({10, 1000});
  std::vector<double> numbers(element_count(shape));
  for (double& number : numbers)
    number = static_cast<double>(random.below(steps)) / static_cast<double>(steps);
  return float_tensor(type, shape, numbers);
}

/// Some settings become inputs, beside arguments that they must override.
Case suppression_call(Random& random, Input boxes, Input scores, const SuppressionArguments& arguments) {
  Case test{kSuppressionOp, {std::move(boxes), std::move(scores)}};
  test.iargs = {arguments.max_output};
  test.targs = {arguments.iou_threshold, arguments.score_threshold};
  const auto add_input = [&](size_t position, const char* name, Input input) {
    if (test.inputs.size() != position) input.name = name;
    test.inputs.push_back(std::move(input));
  };
  if (random.one_in(3)) {
    add_input(2, "max_output", integer_input(random, one_element_shape(random), {arguments.max_output}));
    test.iargs = random.one_in(2) ? Dims{} : Dims{1};
  }
  for (const size_t which : {0, 1}) {
    if (!random.one_in(3)) continue;
    add_input(3 + which, which == 0 ? "iou_threshold" : "score_threshold",
              lay_out(random, float_tensor(kFloat64, one_element_shape(random), {test.targs[which]})));
    test.targs[which] = 0.9;
  }
  if (test.targs[1] == kNoThreshold && random.one_in(2)) test.targs.pop_back();
  test.bargs = without_defaults<uint8_t>(random, {arguments.center_boxes}, {0});
  for (size_t input = 0; input < test.inputs.size(); ++input) test.shape_inputs.push_back(input);
  return test;
}

Case random_suppression(Random& random, int64_t index, const Dims& shape, int64_t max_output) {
  const SuppressionArguments arguments{.max_output = max_output,
                                       .iou_threshold = random.pick({0.0, 0.1, 0.2, 0.25, 1.0 / 3, 0.5, 1.0}),
                                       .score_threshold = random.pick({kNoThreshold, -0.0, 0.3, 0.8}),
                                       .center_boxes = random.one_in(3)};
  const Type type = kBoxTypes.at(index % kBoxTypes.size());
  const Input boxes = lay_out(random, random_boxes(random, type, shape[0], shape[2], arguments.center_boxes));
  Input scores =
      lay_out(random, random_scores(random, random.one_in(4) ? random.pick(kBoxTypes) : type, shape));
  if (index % 2 == 1) scores.layout = {.strides = {shape[1] * shape[2], 1, shape[1]}};  // as models give them
  Case test = suppression_call(random, boxes, scores, arguments);
  test.outputs = {suppression_oracle(boxes.values, scores.values, arguments)};
  return test;
}

Case small_suppression(Random& random, int64_t index) {
  const Dims shape{random.pick({0, 1, 1, 1, 1, 2, 2, 3}), random.pick({0, 1, 1, 2, 2, 3, 5, 7}),
                   random.pick<int64_t>({random.below(5), random.below(60), random.between(60, 140)})};
  return random_suppression(random, index, shape, random.pick<int64_t>({0, 1, 3, 17, 100, INT64_MAX}));
}

/// Far more candidates than max_output, of which so many are suppressed that the best few do not suffice.
Case crowded_suppression(Random& random, int64_t index) {
  return random_suppression(random, index, {1, 2, random.between(500, 1200)}, random.pick({5, 16, 40}));
}

Case threaded_suppression(Random& random, int64_t index) {
  return random_suppression(random, index, {2, 37, random.between(2000, 2200)}, 6);
}

Case worked_suppression(Random& random, int64_t index) {
  struct Worked {
    std::vector<double> boxes;
    std::vector<double> scores;
    SuppressionArguments arguments;
    Dims kept;
  };
  const std::array<Worked, 6> table{{
      {{0, 0, 1, 1, 0, 0, 1, 1}, {0.5, 0.5}, {9, 0.5}, {0}},
      {{0, 0, 1, 1, 1, 0, 2, 1, 5, 5, 6, 6}, {0.1, 0.3, 0.2}, {9, 0}, {1, 2, 0}},
      {{0, 0, 1, 2, 0, 0, 1, 1}, {0.9, 0.8}, {9, 0.5}, {0, 1}},           // The overlap equals the threshold.
      {{0, 0, 1, 10, 0, 0, 1, 1}, {0.9, 0.8}, {9, 0.1}, {0, 1}},          // It does so in float32.
      {{0, 0, 1, 1, 2, 2, 3, 3}, {0.1, kNotANumber}, {9, 0.5, 0.1}, {}},  // So does the score.
      {{0, 0, 1, 3, 0, 1, 1, 4, 0, 2, 1, 5}, {3, 2, 1}, {9, 0.4}, {0, 2}},  // A dropped box drops no other.
  }};
  const Worked& worked = table.at(index);
  const int64_t count = std::ssize(worked.scores);
  Case test = suppression_call(
      random, lay_out_unchanged(random, float_tensor(kFloat32, {1, count, 4}, worked.boxes)),
      lay_out_unchanged(random, float_tensor(kFloat32, {1, 1, count}, worked.scores)), worked.arguments);
  Dims selected;
  for (const int64_t box : worked.kept) selected.insert(selected.end(), {0, 0, box});
  test.outputs = {integers(kInt64, {std::ssize(worked.kept), 3}, selected)};
  return test;
}

std::vector<Refusal> suppression_refusals() {
  const Operand boxes{kFloat32, {2, 3, 4}};
  const Operand scores{kFloat32, {2, 5, 3}};
  const Operand selected{kInt64, {2, 3}};
  const char* op = kSuppressionOp;
  return {
      {op, {{kFloat32, {3, 4}}, scores}, {1}, {"boxes", "[3, 4]"}, {0.5}},
      {op, {{kFloat32, {2, 3, 5}}, scores}, {1}, {"boxes", "[2, 3, 5]"}, {0.5}},
      {op, {{kInt32, {2, 3, 4}}, scores}, {1}, {"boxes", "int32"}, {0.5}},
      {op, {boxes, {kFloat32, {2, 3}}}, {1}, {"scores", "[2, 3]"}, {0.5}},
      {op, {boxes, {kFloat32, {2, 3, 5}}}, {1}, {"scores", "[2, 3, 5]", "[2, classes, 3]"}, {0.5}},
      {op, {boxes, {kFloat32, {1, 5, 3}}}, {1}, {"scores", "[1, 5, 3]"}, {0.5}},
      {op, {boxes, scores}, {}, {"max_output"}, {0.5}},
      {op, {boxes, scores}, {1}, {"iou_threshold"}},
      {op, {boxes, scores}, {-1}, {"max_output", "-1"}, {0.5}},
      {op, {boxes, scores}, {1}, {"iou_threshold", "1.5"}, {1.5}},
      {op, {boxes, scores}, {1}, {"iou_threshold", "-0.5"}, {-0.5}},
      {op, {boxes, scores}, {1}, {"iou_threshold"}, {kNotANumber}},
      {op, {boxes, scores}, {1}, {"score_threshold", "NaN"}, {0.5, kNotANumber}},
      {op, {boxes, scores, {kInt64, {2}}}, {}, {"max_output", "[2]"}, {0.5}},
      {op, {boxes, scores, {kFloat32, {0}, {}, "score_threshold"}}, {1}, {"score_threshold", "[0]"}, {0.5}},
      {op, {boxes, scores, {kInt8, {}, {-2}}}, {}, {"max_output", "-2"}, {0.5}, {}, selected},
      {op,
       {boxes, scores, {kInt8, {}, {2}}, {kFloat16, {1}, {2}}},
       {},
       {"iou_threshold", "2"},
       {},
       {},
       selected},
  };
}

std::vector<Suite> suppression_suites() {
  return {
      {"non_max_suppression", 150, Scale::kSmall, small_suppression},
      {"non_max_suppression_crowded", 20, Scale::kSmall, crowded_suppression},
      {"non_max_suppression_threaded", 2, Scale::kThreaded, threaded_suppression},
      {"non_max_suppression_worked", 6, Scale::kSmall, worked_suppression},
      refusal_suite("non_max_suppression_errors", suppression_refusals()),
  };
}

const Registration suppression_registration("order", suppression_suites);

}  // namespace
}  // namespace conformance
