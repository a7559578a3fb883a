// Calls of sort, argsort and unique, valid and not.
#include <algorithm>
#include <utility>

#include "conformance/cases/patterns.h"
#include "conformance/generate.h"
#include "conformance/oracles/order_oracle.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

/// What a suite fixes about x.
struct Unsorted {
  Dims shape;
  int64_t axis;
  Pattern pattern;
  Type type;
};

constexpr int64_t kPatternsOfEachType = kPatternCount * std::ssize(kAllTypes);

/// Counting up, `index` goes through every pattern in every type.
Unsorted unsorted(Dims shape, int64_t axis, int64_t index) {
  return {std::move(shape), axis, static_cast<Pattern>(index % kPatternCount),
          kAllTypes.at(index / kPatternCount % kAllTypes.size())};
}

Input unsorted_input(Random& random, const Unsorted& x) {
  return lay_out(random, patterned_values(random, x.type, x.shape, x.axis, x.pattern),
                 random.one_in(2) ? Order::kC : random_input_order(random));
}

Case sort_case(Random& random, Input x, int64_t axis, bool gives_positions) {
  const bool descending = random.one_in(2);
  Case test{gives_positions ? "argsort" : "sort", {std::move(x)}};
  const Tensor& values = test.inputs[0].values;
  test.iargs = without_defaults<int64_t>(random, {spell_axis(random, axis, values.rank())}, {-1});
  test.bargs = without_defaults<uint8_t>(random, {descending}, {0});
  test.outputs = {
      oracle::top_k(values, values.shape()[axis], axis, true, descending).at(gives_positions ? 1 : 0)};
  test.in_place = !gives_positions;
  return test;
}

Case unique_case(Input x) {
  Case test{"unique", {std::move(x)}};
  test.outputs = oracle::unique(test.inputs[0].values);
  test.shape_inputs = {0};
  return test;
}

using UnsortedMaker = Unsorted (*)(Random& random, int64_t index);

/// Runs both sort and argsort for each index.
Suite sort_suite(const char* name, int64_t count, Scale scale, UnsortedMaker make) {
  return {name, 2 * count, scale, [make](Random& random, int64_t index) {
            const Unsorted x = make(random, index / 2);
            return sort_case(random, unsorted_input(random, x), x.axis, index % 2 == 1);
          }};
}

Suite unique_suite(const char* name, int64_t count, Scale scale, UnsortedMaker make) {
  return {name, count, scale, [make](Random& random, int64_t index) {
            return unique_case(unsorted_input(random, make(random, index)));
          }};
}

Unsorted unsorted_of_any_shape(Random& random, int64_t index) {
  const Dims shape = random_shape_with_an_axis(random);
  return unsorted(shape, random_axis(random, shape), index);
}

Unsorted unsorted_of_any_rank(Random& random, int64_t index) {
  const Dims shape = random_shape(random);
  return unsorted(shape, std::ssize(shape) - 1, index);
}

/// Each length through the sizes of the sorting networks, in rows alone and in batches.
Unsorted unsorted_of_every_length(Random& random, int64_t index) {
  return unsorted({random.pick({1, 1, 3, index < 140 ? 17 : 2}), index + 1}, 1,
                  random.below(kPatternsOfEachType));
}

Unsorted unsorted_long_rows(Random& random, int64_t index) {
  return unsorted({random.between(1, 2), random.between(300, 2500)}, 1, index);
}

Unsorted unsorted_outer_axis(Random& random, int64_t /*index*/) {
  const int64_t length = random.pick({2, 5, 64, 130, 600});
  return unsorted({random.between(1, 2), length, random.between(2, std::min<int64_t>(70, 6000 / length))}, 1,
                  random.below(kPatternsOfEachType));
}

/// Every pattern, in rows that the threads must share, and then in rows that they deal out.
Unsorted unsorted_threaded(Random& random, int64_t index) {
  const std::array types{kFloat32, kInt64, kFloat64, kBFloat16, kUInt32, kInt8};
  const int64_t length = random.between(70000, 90000);
  Unsorted x = unsorted({length}, 0, index);
  x.type = types.at(index % types.size());
  if (index < kPatternCount) return x;
  x.shape = index % 2 == 0 ? Dims{length / 300, 300} : Dims{3, length / 3};
  x.axis = index / 2 % 2;
  return x;
}

/// The order of ties shows in their bits: both zeros, and NaNs of both signs.
Case ties_case(Random& random, int64_t index) {
  const Tensor x =
      integers(kUInt32, {8}, {0xFFC00001, 0, 0x7F800000, 0x80000000, 0x7FC00002, 0xFF800000, 0, 0x7F800003});
  const Dims order = index % 2 == 0 ? Dims{5, 1, 3, 6, 2, 0, 4, 7} : Dims{0, 4, 7, 2, 1, 3, 6, 5};
  const auto floats_at = [&](const Dims& positions) {
    Tensor floats(kFloat32, {std::ssize(positions)});
    for (int64_t i = 0; i < floats.size(); ++i) floats.set_bits(i, x.bits(positions[i]));
    return floats;
  };
  Case test{index < 2 ? "sort" : "argsort", {lay_out_unchanged(random, floats_at({0, 1, 2, 3, 4, 5, 6, 7}))}};
  if (index < 4) {
    test.bargs = {static_cast<uint8_t>(index % 2)};
    test.outputs = {index < 2 ? floats_at(order) : integers(kInt64, {8}, order)};
    return test;
  }
  test.op = "unique";
  test.shape_inputs = {0};
  test.outputs = {floats_at({5, 1, 2, 0}), integers(kInt64, {4}, {5, 1, 2, 0}),
                  integers(kInt64, {8}, {3, 1, 2, 1, 3, 0, 1, 3}), integers(kInt64, {4}, {1, 3, 1, 3})};
  return test;
}

std::vector<Refusal> sort_refusals() {
  std::vector<Refusal> table;
  for (const char* op : {"sort", "argsort"}) {
    table.push_back({op, {{kFloat32, {2, 3}}}, {2}, {"axis", "2"}});
    table.push_back({op, {{kFloat32, {2, 0}}}, {-3}, {"axis", "-3"}});
    table.push_back({op, {{kInt8, {4}}}, {int64_t{1} << 32}, {"axis", "4294967296"}});
    table.push_back({op, {{kFloat32, {}}}, {}, {"axis"}});
  }
  return table;
}

std::vector<Suite> sort_suites() {
  return {
      sort_suite("sort", kPatternsOfEachType, Scale::kSmall, unsorted_of_any_shape),
      sort_suite("sort_every_length", 270, Scale::kSmall, unsorted_of_every_length),
      sort_suite("sort_long_rows", kPatternsOfEachType, Scale::kSmall, unsorted_long_rows),
      sort_suite("sort_outer_axis", 40, Scale::kSmall, unsorted_outer_axis),
      sort_suite("sort_threaded", kPatternCount + 4, Scale::kThreaded, unsorted_threaded),
      {"sort_and_unique_ties", 5, Scale::kSmall, ties_case},
      refusal_suite("sort_errors", sort_refusals()),
      unique_suite("unique", 2 * kPatternsOfEachType, Scale::kSmall, unsorted_of_any_rank),
      unique_suite("unique_long_rows", kPatternsOfEachType, Scale::kSmall, unsorted_long_rows),
      unique_suite("unique_threaded", kPatternCount + 2, Scale::kThreaded, unsorted_threaded),
  };
}

const Registration sort_registration("order", sort_suites);

}  // namespace
}  // namespace conformance
