// shape, broadcast_to and arange: their oracles, their valid calls and their errors.
#include <cmath>

#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

Case shape_case(Random& random, int64_t /*index*/) {
  const Dims shape = random_shape(random);
  Case test{"shape", {lay_out(random, random_values(random, random.pick(kAllTypes), shape))}};
  test.outputs = {integers(kInt64, {std::ssize(shape)}, shape)};
  return test;
}

Case broadcast_case(Random& random, int64_t /*index*/) {
  const Dims shape = random_shape(random);
  const Tensor x = random_values(random, random.pick(kAllTypes), random_broadcast_source(random, shape));
  Case test{"broadcast_to", {lay_out(random, x)}};
  if (random.one_in(2)) {
    test.iargs = shape;
  } else {
    test.inputs.push_back(integer_input(random, {std::ssize(shape)}, shape));
    test.shape_inputs = {1};
  }
  test.outputs = {test.inputs[0].values.broadcast_to(shape)};
  return test;
}

/// The oracle counts until it reaches stop. Long double holds every integer, and each float is rounded to
/// float64 after the product and after the sum.
Case range_case(Random& random, Type type, std::array<long double, 3> bounds) {
  Case test{"arange", {}};
  for (long double& bound : bounds) {
    Tensor value(type, one_element_shape(random));
    value.set_bits(0, encode(type, bound));
    bound = decode(type, value.bits(0));
    test.inputs.push_back(lay_out_unchanged(random, value));
  }
  const auto [start, stop, step] = bounds;
  std::vector<uint64_t> elements;
  for (long double i = 0; step > 0 ? start + i * step < stop : start + i * step > stop; ++i) {
    const long double offset = decode(kFloat64, encode(kFloat64, i * step));
    const long double rounded = decode(kFloat64, encode(kFloat64, start + offset));
    elements.push_back(encode(type, type.kind == Kind::kFloat ? rounded : start + i * step));
  }
  Tensor& out = test.outputs.emplace_back(type, Dims{std::ssize(elements)});
  for (int64_t i = 0; i < out.size(); ++i) out.set_bits(i, elements[i]);
  test.shape_inputs = {0, 1, 2};
  return test;
}

/// Each float has few enough bits that the count is beyond doubt.
Case any_range(Random& random, int64_t index) {
  const Type type = kAllTypes.at(1 + index % 12);
  const int64_t lowest = type.kind == Kind::kUnsigned ? 0 : -120;
  const long double unit = type.kind == Kind::kFloat ? 1 + 0x1p-20L : 1;
  const auto bound = [&] { return static_cast<long double>(random.between(lowest, 120)) * unit; };
  const auto step = static_cast<long double>(random.between(1, 9)) / (type.kind == Kind::kFloat ? 8 : 1);
  return range_case(random, type, {bound(), bound(), lowest < 0 && random.one_in(2) ? -step : step});
}

/// From one end of a type to the other, where stop - start overflows it and float64 loses bits.
Case extreme_range(Random& random, int64_t index) {
  const Type type = kIntegerTypes.at(index % 8);
  const long double lowest = decode(type, encode(type, -INFINITY));
  const long double highest = decode(type, encode(type, INFINITY));
  if (index / 8 == 0) return range_case(random, type, {highest - 5, highest, 2});
  if (index / 8 == 1) return range_case(random, type, {lowest, highest, std::floor(highest / 3)});
  return range_case(random, type, {highest, lowest, lowest < 0 ? lowest : highest});
}

Case long_range(Random& random, int64_t index) {
  return range_case(random, index == 0 ? kInt64 : kFloat32, {-7, 300'000, index == 0 ? 1 : 0.75L});
}

std::vector<Refusal> refusals() {
  const Operand data{kFloat32, {2, 3}};
  const auto range = [](Type type, long double start, long double stop, long double step) {
    return std::vector<Operand>{{type, {}, {start}}, {type, {}, {stop}}, {type, {}, {step}}};
  };
  const Operand one{kInt64, {}, {1}};
  return {
      {"broadcast_to", {data}, {3}, {"[2, 3]", "[3]"}},
      {"broadcast_to", {data}, {2, 1}, {"[2, 3]", "[2, 1]"}},
      {"broadcast_to", {data}, {-1, 2, 3}, {"negative"}},
      {"broadcast_to", {data}, {INT64_MAX, 2, 3}, {"overflows"}},
      {"broadcast_to", {{kFloat32, {}}}, Dims(33, 1), {"32"}},
      {"broadcast_to", {data, {kInt64, {1, 2}, {2, 3}}}, {}, {"shape", "vector"}},
      {"reshape", {data, {kInt64, {2}, {4, -1}}}, {}, {"[4, -1]"}},
      {"reshape", {data, {kInt64, {1, 2}, {2, 3}}}, {}, {"shape", "vector"}},
      {"arange", range(kInt32, 0, 5, 0), {}, {"step is 0"}},
      {"arange", range(kFloat16, 0, 5, -0.0L), {}, {"step is 0"}},
      {"arange", range(kFloat32, NAN, 5, 1), {}, {"finite"}},
      {"arange", range(kFloat32, 0, INFINITY, 1), {}, {"finite"}},
      {"arange", range(kFloat64, 0, 5, NAN), {}, {"finite"}},
      {"arange", range(kFloat64, -1e308L, 1e308L, 1e-300L), {}, {"more than"}},
      {"arange", range(kInt64, INT64_MIN, INT64_MAX, 1), {}, {"more than"}},
      {"arange", {one, {kInt32, {}, {5}}, one}, {}, {"stop is int32", "int64"}},
      {"arange", {one, one, {kInt64, {2}}}, {}, {"step", "[2]"}},
      {"arange", {{kInt64, {0}}, one, one}, {}, {"start", "[0]"}},
  };
}

std::vector<Suite> suites() {
  return {
      {"shape", 60, Scale::kSmall, shape_case},
      {"broadcast_to", 200, Scale::kSmall, broadcast_case},
      {"arange", 180, Scale::kSmall, any_range},
      {"arange_extremes", 24, Scale::kSmall, extreme_range},
      {"arange_threaded", 2, Scale::kThreaded, long_range},
      refusal_suite("shape_errors", refusals()),
  };
}

const Registration registration("window", suites);

}  // namespace
}  // namespace conformance
