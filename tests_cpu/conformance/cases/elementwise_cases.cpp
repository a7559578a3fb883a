// Calls of the comparisons, the boolean ops, add, subtract, multiply and cast.
#include <algorithm>
#include <utility>

#include "conformance/case.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/arithmetic_oracle.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

using oracle::Operation;

constexpr int64_t kTypeCount = std::ssize(kAllTypes);
constexpr std::array kBinaryOps{"add",  "subtract",   "multiply", "greater",   "greater_equal",
                                "less", "less_equal", "equals",   "not_equals"};
constexpr int64_t kBinaryOpCount = std::ssize(kBinaryOps);

/// What a suite fixes about an input.
struct Spec {
  Dims shape;
  Type type;
  std::optional<Order> order = {};
};

Input place(Random& random, const Spec& spec, Tensor values) {
  return lay_out(random, std::move(values), spec.order.value_or(random_input_order(random)));
}

Tensor operand_values(Random& random, const Spec& spec) {
  if (spec.type == kBool) return random_mask(random, kBool, spec.shape, random_density(random));
  return random_values(random, spec.type, spec.shape);
}

void expect(Case& test, Tensor result) {
  const Tensor& first = test.inputs[0].values;
  test.in_place = result.type() == first.type() && result.shape() == first.shape();
  test.outputs = {std::move(result)};
}

Case binary_case(Random& random, int64_t op_index, const Spec& x, const Spec& y) {
  op_index %= kBinaryOpCount;
  if (op_index == 1 && (x.type == kBool || y.type == kBool)) op_index = 0;  // bool cannot be subtracted
  Case test{kBinaryOps.at(op_index), {place(random, x, operand_values(random, x))}};
  // Unrelated values are seldom equal or close, so some of y follow x.
  Tensor y_values = operand_values(random, y);
  if (test.inputs[0].values.size() != 0 && y_values.size() < 100000) {
    const Tensor echo = convert(test.inputs[0].values, y.type);
    for (int64_t i = 0; i < y_values.size(); ++i) {
      if (random.one_in(2)) y_values.set_bits(i, echo.bits(i % echo.size()) + random.pick({0, 0, 1, -1}));
    }
  }
  test.inputs.push_back(place(random, y, std::move(y_values)));
  const Tensor& a = test.inputs[0].values;
  const Tensor& b = test.inputs[1].values;
  constexpr std::array kOperations{Operation::kAdd, Operation::kSubtract, Operation::kMultiply};
  expect(test,
         op_index < 3 ? oracle::arithmetic(a, b, kOperations.at(op_index)) : oracle::compare(a, b, test.op));
  return test;
}

Case boolean_case(Random& random, int64_t index, const Dims& x_shape, const Dims& y_shape) {
  Case test{std::array{"boolean_and", "boolean_or", "boolean_not"}.at(index % 3), {}};
  std::vector<Tensor> truths;
  for (const Dims& shape : index % 3 == 2 ? std::vector<Dims>{x_shape} : std::vector{x_shape, y_shape}) {
    const Type type = random_mask_type(random);
    test.inputs.push_back(lay_out(random, random_mask(random, type, shape, random_density(random))));
    truths.push_back(convert(test.inputs.back().values, kBool));
  }
  const Tensor no(kBool, {});
  if (truths.size() == 1) {
    expect(test, oracle::compare(truths[0], no, "equals"));
  } else {
    const Operation operation = index % 3 == 0 ? Operation::kMin : Operation::kMax;
    expect(test, oracle::compare(oracle::arithmetic(truths[0], truths[1], operation), no, "not_equals"));
  }
  return test;
}

Case cast_case(Input x, Type type) {
  Tensor result = convert(x.values, type);
  for (int64_t i = 0; type == kBool && x.values.type() == kBool && i < result.size(); ++i)
    result.mark_any_nan(i, result.bits(i) != 0);
  Case test{"cast", {std::move(x)}};
  test.dargs = {type};
  expect(test, std::move(result));
  return test;
}

Case binary_any(Random& random, int64_t index) {
  const Dims shape = random_shape(random);
  const Type type = random.pick(kAllTypes);
  const Spec x{random_broadcast_source(random, shape), type};
  const Spec y{random_broadcast_source(random, shape),
               random.one_in(3) ? random_partner(random, type) : type};
  return binary_case(random, index, x, y);
}

/// Every op on every pair of types that promote.
Case binary_promotion(Random& random, int64_t index) {
  const Type x = kAllTypes.at(index / kBinaryOpCount % kTypeCount);
  const Type y = kAllTypes.at(index / kBinaryOpCount / kTypeCount);
  const Dims shape{random.between(130, 200)};
  return binary_case(random, index, {shape, x}, {random.one_in(4) ? Dims{} : shape, promote(x, y) ? y : x});
}

/// Every comparison of uint64 with every signed type, on either side.
Case mixed_signs(Random& random, int64_t index, const Dims& shape) {
  std::array sides{Spec{shape, kUInt64}, Spec{shape, kIntegerTypes.at(index / 6 % 4)}};
  if (random.one_in(2)) sides.at(random.below(2)).shape = random_broadcast_source(random, shape);
  if (index / 24 % 2 == 1) std::swap(sides[0], sides[1]);
  return binary_case(random, 3 + index % 6, sides[0], sides[1]);
}

/// Two tensors, or one and a scalar on either side.
Case dense_pair(Random& random, int64_t op_index, const Dims& shape, Type type) {
  std::array sides{Spec{shape, type, Order::kC}, Spec{random.one_in(2) ? shape : Dims{}, type, Order::kC}};
  random.shuffle(sides);
  return binary_case(random, op_index, sides[0], sides[1]);
}

Case binary_every_length(Random& random, int64_t index) {
  return dense_pair(random, random.below(kBinaryOpCount), {1 + index / kTypeCount},
                    kAllTypes.at(index % kTypeCount));
}

Case binary_near_blocks(Random& random, int64_t index) {
  const int64_t length = std::min<int64_t>(length_near_a_block(random), 16385);
  const Type type = random.pick(kAllTypes);
  const Dims y_shape = random.pick<Dims>({{2, length}, {length}, {2, 1}});
  return binary_case(random, index, {{2, length}, type}, {y_shape, random_partner(random, type)});
}

/// A matrix with a column, a row or a matrix with gaps, on both sides of the lengths where rows are joined.
Case binary_rows(Random& random, int64_t index) {
  const Type type = kAllTypes.at(index % kTypeCount);
  const int64_t cols = random.pick({random.between(2, 9), random.between(2, 70), random.between(60, 300)});
  const int64_t rows = cols < 70 && random.one_in(2) ? random.between(64, 270) : random.between(2, 9);
  const Type other = random.one_in(4) ? random_partner(random, type) : type;
  std::array sides{
      Spec{{rows, cols}, type, Order::kC},
      random.pick<Spec>(
          {{{rows, 1}, other}, {{rows, 1}, other}, {{cols}, other}, {{rows, cols}, other, Order::kPadded}})};
  random.shuffle(sides);
  return binary_case(random, index, sides[0], sides[1]);
}

Case binary_threaded(Random& random, int64_t index) {
  const Type type = random.pick({kInt16, kFloat16, kFloat32, kFloat32, kInt64, kFloat64});
  const Dims shape{random.between(2000, 2400) / type.width, 401};
  if (index % 2 == 0) return dense_pair(random, index, shape, type);
  return binary_case(random, index, {shape, type}, {random.pick<Dims>({shape, {401}, {shape[0], 1}}), kInt8});
}

Case boolean_any(Random& random, int64_t index) {
  const Dims shape = index < 420 ? Dims{1 + index / 3} : random_shape(random);
  return boolean_case(random, index, shape, random_broadcast_source(random, shape));
}

Case cast_pairs(Random& random, int64_t index) {
  const Dims shape =
      index < kTypeCount * kTypeCount ? Dims{random.between(1000, 3000)} : random_shape(random);
  return cast_case(lay_out(random, operand_values(random, {shape, kAllTypes.at(index % kTypeCount)})),
                   kAllTypes.at(index / kTypeCount % kTypeCount));
}

/// Floats at and beside each power of two, which is where the integer types end.
Case cast_at_the_limits(Random& random, int64_t index) {
  const Type from = std::array{kFloat16, kBFloat16, kFloat32, kFloat64}.at(index % 4);
  Dims patterns;
  long double power = 0.5;
  for (int exponent = -1; exponent <= 65; ++exponent, power *= 2) {
    for (const long double value : {power, -power, power - 1, -power - 1, power - 0.5L, -power - 0.5L}) {
      for (const int64_t step : {-1, 0, 1})
        patterns.push_back(static_cast<int64_t>(encode(from, value) + step));
    }
  }
  return cast_case(lay_out(random, integers(from, {std::ssize(patterns)}, patterns), Order::kC),
                   kAllTypes.at(index / 4));
}

/// Blocks of small values take a short cut through int32, so one value lies on either side of its limits.
Case cast_small_values(Random& random, int64_t index) {
  constexpr std::array<std::array<Type, 2>, 12> kPairs{{{kFloat32, kInt64},
                                                        {kFloat64, kInt64},
                                                        {kFloat32, kUInt64},
                                                        {kFloat64, kUInt64},
                                                        {kInt64, kFloat32},
                                                        {kInt64, kFloat64},
                                                        {kUInt64, kFloat32},
                                                        {kUInt64, kFloat64},
                                                        {kInt32, kBFloat16},
                                                        {kUInt32, kBFloat16},
                                                        {kInt64, kBFloat16},
                                                        {kUInt64, kFloat16}}};
  const Type from = kPairs.at(index % kPairs.size())[0];
  const Type to = kPairs.at(index % kPairs.size())[1];
  const bool is_float = from.kind == Kind::kFloat;
  const auto bits_of = [=](int64_t value) {
    return is_float ? static_cast<int64_t>(encode(from, value)) : value;
  };
  const int64_t least = random.pick({0, -70000});
  Dims patterns(random.between(1, 600));
  for (int64_t& pattern : patterns) pattern = bits_of(random.between(least, 70000));
  // The third rounds to the wrong bfloat16 if it is rounded to float32 first.
  const auto edge =
      random.pick<int64_t>({0, 1 << 24, (1 << 24) + (1 << 16), int64_t{1} << 31, int64_t{1} << 32});
  patterns[random.below(std::ssize(patterns))] =
      bits_of(random.one_in(2) ? edge : -edge) + random.between(-1, 1);
  return cast_case(lay_out(random, integers(from, {std::ssize(patterns)}, patterns), Order::kC), to);
}

Case cast_threaded(Random& random, int64_t index) {
  constexpr std::array<std::array<Type, 2>, 4> kPairs{
      {{kFloat32, kFloat16}, {kFloat64, kInt32}, {kInt64, kBool}, {kBFloat16, kFloat64}}};
  const auto [from, to] = kPairs.at(index);
  return cast_case(lay_out(random, random_values(random, from, {701, 503})), to);
}

Case streaming(Random& random, int64_t index) {
  const Spec data{{index == 0 ? 1800003 : 2500003}, kInt64, Order::kC};
  return binary_case(random, 3 * index, data, data);
}

std::vector<Refusal> refusals() {
  const Operand mask{kBool, {2, 3}};
  const Operand data{kFloat32, {2, 3}};
  std::vector<Refusal> table{
      {"subtract", {mask, mask}, {}, {"bool"}},
      {"boolean_not", {data}, {}, {"float32", "bool"}},
      {"cast", {data}, {}, {"type"}},
  };
  for (const char* op : kBinaryOps) {
    table.push_back({op, {data, {kFloat32, {3, 2}}}, {}, {"[2, 3]", "[3, 2]"}});
    table.push_back({op, {{kFloat32, {0}}, data}, {}, {"[0]", "[2, 3]"}});
  }
  for (const char* op : {"add", "subtract", "multiply"}) {
    table.push_back({op, {{kUInt64, {2, 3}}, {kInt8, {}}}, {}, {"uint64", "int8"}});
    table.push_back({op, {{kInt64, {0}}, {kUInt64, {0}}}, {}, {"uint64", "int64"}});
  }
  for (const char* op : {"boolean_and", "boolean_or"}) {
    table.push_back({op, {mask, {kBool, {2}}}, {}, {"[2, 3]", "[2]"}});
    table.push_back({op, {data, mask}, {}, {"float32", "bool"}});
    table.push_back({op, {mask, {kFloat16, {2, 3}}}, {}, {"float16", "bool"}});
  }
  return table;
}

std::vector<Suite> suites() {
  return {
      {"binary", 1800, Scale::kSmall, binary_any},
      {"binary_promotion", kBinaryOpCount * kTypeCount * kTypeCount, Scale::kSmall, binary_promotion},
      {"binary_every_length", 135 * kTypeCount, Scale::kSmall, binary_every_length},
      {"binary_near_blocks", 6 * kBinaryOpCount, Scale::kSmall, binary_near_blocks},
      {"binary_rows", 3 * kBinaryOpCount * kTypeCount, Scale::kSmall, binary_rows},
      {"binary_threaded", kBinaryOpCount, Scale::kThreaded, binary_threaded},
      {"compare_mixed_signs", 480, Scale::kSmall,
       [](Random& random, int64_t index) {
         return mixed_signs(random, index,
                            random.one_in(2) ? Dims{random.between(1, 300)} : random_shape(random));
       }},
      {"compare_mixed_signs_threaded", 4, Scale::kThreaded,
       [](Random& random, int64_t index) {
         return mixed_signs(random, 11 * index, {499, 401});
       }},
      {"binary_streaming", 2, Scale::kStreaming, streaming},
      {"boolean_ops", 900, Scale::kSmall, boolean_any},
      {"boolean_ops_threaded", 3, Scale::kThreaded,
       [](Random& random, int64_t index) {
         return boolean_case(random, index, {1009, 1013}, {1013});
       }},
      {"cast", 6 * kTypeCount * kTypeCount, Scale::kSmall, cast_pairs},
      {"cast_at_the_limits", 4 * kTypeCount, Scale::kSmall, cast_at_the_limits},
      {"cast_small_values", 720, Scale::kSmall, cast_small_values},
      {"cast_threaded", 4, Scale::kThreaded, cast_threaded},
      refusal_suite("binary_and_cast_errors", refusals()),
  };
}

const Registration registration("elementwise", suites);

}  // namespace
}  // namespace conformance
