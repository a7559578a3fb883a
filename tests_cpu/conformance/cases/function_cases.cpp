// Calls of the divisions, minimum, maximum and the functions of one operand, with their oracles.
#include <cmath>
#include <string_view>
#include <utility>

#include "conformance/axes.h"
#include "conformance/case.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/arithmetic_oracle.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

constexpr std::array kDivisions{"divide", "remainder", "fmod"};
constexpr std::array kPairFunctions{"divide", "remainder", "fmod", "minimum", "maximum"};
constexpr std::array kUnaryFunctions{"abs", "negative", "exp", "log", "sqrt", "sigmoid"};
constexpr std::array kRealTypes{kFloat32, kFloat16, kBFloat16, kFloat64};

/// Halves are rounded to float32 first.
void set_computed(Tensor& result, int64_t position, long double value) {
  const Type type = result.type();
  if (type.width == 2) value = decode(kFloat32, encode(kFloat32, value));
  result.set_bits(position, encode(type, value));
  if (std::isnan(value)) result.mark_any_nan(position, true);
}

/// A double has bits enough that rounding it again, to float32, gives what rounding once would.
double divide_reals(std::string_view op, double x, double y) {
  if (op == "divide") return x / y;
  const double rest = std::fmod(x, y);
  if (op == "fmod" || std::isnan(rest)) return rest;
  if (rest == 0) return std::copysign(0.0, y);
  return std::signbit(rest) == std::signbit(y) ? rest : rest + y;
}

/// Works on magnitudes, which cannot overflow, and gives bits.
uint64_t divide_integers(std::string_view op, long double x, long double y) {
  const auto top = static_cast<uint64_t>(std::abs(x));
  const auto bottom = static_cast<uint64_t>(std::abs(y));
  const auto signed_as = [](uint64_t magnitude, bool negative) {
    return negative ? 0 - magnitude : magnitude;
  };
  const bool signs_differ = (x < 0) != (y < 0);
  if (op == "divide") return signed_as(top / bottom, signs_differ);
  const uint64_t rest = top % bottom;
  if (op == "remainder" && signs_differ && rest != 0) return signed_as(bottom - rest, y < 0);
  return signed_as(rest, x < 0);
}

Tensor pair_result(std::string_view op, const Tensor& x, const Tensor& y) {
  if (op == "minimum") return oracle::arithmetic(x, y, oracle::Operation::kMin);
  if (op == "maximum") return oracle::arithmetic(x, y, oracle::Operation::kMax);
  const Type type = promote(x.type(), y.type()).value_or(x.type());
  Tensor result(type, broadcast_shape(x.shape(), y.shape()));
  const Tensor left = convert(x, type).broadcast_to(result.shape());
  const Tensor right = convert(y, type).broadcast_to(result.shape());
  for (int64_t i = 0; i < result.size(); ++i) {
    const long double a = decode(type, left.bits(i));
    const long double b = decode(type, right.bits(i));
    if (type.kind == Kind::kFloat) {
      set_computed(result, i, divide_reals(op, static_cast<double>(a), static_cast<double>(b)));
    } else {
      result.set_bits(i, divide_integers(op, a, b));
    }
  }
  return result;
}

long double real_function(std::string_view op, long double x) {
  if (op == "abs") return std::abs(x);
  if (op == "negative") return -x;
  if (op == "exp") return std::exp(x);
  if (op == "log") return std::log(x);
  if (op == "sqrt") return std::sqrt(static_cast<double>(x));
  return 1 / (1 + std::exp(-x));
}

Tensor unary_result(std::string_view op, const Tensor& x) {
  Tensor result(x.type(), x.shape());
  for (int64_t i = 0; i < x.size(); ++i) {
    const long double value = decode(x.type(), x.bits(i));
    if (x.type().kind == Kind::kFloat) {
      set_computed(result, i, real_function(op, value));
    } else {
      result.set_bits(i, op == "negative" || value < 0 ? 0 - x.bits(i) : x.bits(i));
    }
  }
  return result;
}

/// Any bits, which are mostly huge or tiny, or else values of the size that programs use.
Tensor function_values(Random& random, Type type, const Dims& shape) {
  if (type == kBool) return random_mask(random, kBool, shape, Density::kHalf);
  Tensor values = random_values(random, type, shape);
  if (random.one_in(2)) return values;
  const int64_t lowest = random.pick({1, -110000});
  const long double unit = random.pick({1e-3L, 1e-3L, 3e-5L, 0.25L});
  for (int64_t i = 0; i < values.size(); ++i)
    values.set_bits(i, encode(type, static_cast<long double>(random.between(lowest, 110000)) * unit));
  return values;
}

Case function_case(std::string_view op, std::vector<Input> inputs) {
  Case test{std::string(op), std::move(inputs)};
  const Tensor& x = test.inputs[0].values;
  test.outputs = {test.inputs.size() == 1 ? unary_result(op, x) : pair_result(op, x, test.inputs[1].values)};
  test.in_place = test.outputs[0].type() == x.type() && test.outputs[0].shape() == x.shape();
  if (op == "exp" || op == "log" || op == "sigmoid") {
    // One unit in the last place of a half, and at most four of the others.
    const int units = x.type().width == 2 ? 1 : 2;
    test.relative_error = std::ldexp(units, -x.type().fraction_bits);
    test.absolute_error = static_cast<double>(decode(x.type(), units));
  }
  return test;
}

Case unary_function(Random& random, int64_t index, const Dims& shape) {
  const int64_t turn = index / 6;
  const Type type = index % 6 < 2 ? kAllTypes.at(12 - turn % 12) : kRealTypes.at(turn % 4);
  return function_case(kUnaryFunctions.at(index % 6),
                       {lay_out(random, function_values(random, type, shape))});
}

Case pair_function(Random& random, int64_t index, const Dims& shape) {
  const bool is_division = index % 5 < 3;
  const Type x_type = kAllTypes.at(12 - index / 5 % 13);
  Type y_type = random.one_in(4) ? random_partner(random, x_type) : x_type;
  if (is_division && x_type == kBool && y_type == kBool) y_type = kInt16;
  std::array shapes{shape, random.one_in(2) ? shape : random_broadcast_source(random, shape)};
  random.shuffle(shapes);
  Tensor y = function_values(random, y_type, shapes[1]);
  const bool refuses_zero = is_division && x_type.kind != Kind::kFloat && y_type.kind != Kind::kFloat;
  for (int64_t i = 0; refuses_zero && i < y.size(); ++i) {
    if (y.bits(i) == 0) y.set_bits(i, all_bits(y_type));
  }
  return function_case(
      kPairFunctions.at(index % 5),
      {lay_out(random, function_values(random, x_type, shapes[0])), lay_out(random, std::move(y))});
}

/// Every pair of a type's edge values, such as the lowest integer with -1, and the two zeros.
Case edge_pairs(Random& random, int64_t index) {
  const Type type = kAllTypes.at(1 + index / 5);
  std::vector<uint64_t> edges{1, sign_bit(type), sign_bit(type) - 1, sign_bit(type) + 1, all_bits(type)};
  for (const long double value : {1.0L, 3.0L, 7.0L, 0x1p28L, 0x1p32L - 1, 0x1p32L, HUGE_VALL}) {
    edges.push_back(encode(type, value));
    if (type.kind != Kind::kUnsigned) edges.push_back(encode(type, -value));
  }
  if (type.kind == Kind::kFloat || index % 5 >= 3) edges.push_back(0);
  const int64_t count = std::ssize(edges);
  const Tensor values = integers(type, {count}, Dims(edges.begin(), edges.end()));
  return function_case(kPairFunctions.at(index % 5), {lay_out_unchanged(random, values.reshaped({count, 1})),
                                                      lay_out_unchanged(random, values)});
}

/// The message names the first zero.
Case zero_divisor(Random& random, int64_t index) {
  const Type type = kIntegerTypes.at(index / 3 % 8);
  const Dims shape{random.between(1, 3), random.one_in(8) ? 20000 : random.between(1, 200)};
  Dims divisors(element_count(shape), 5);
  const int64_t first = random.below(std::ssize(divisors));
  divisors[first] = divisors[random.between(first, std::ssize(divisors) - 1)] = 0;
  Case test{kDivisions.at(index % 3),
            {lay_out(random, random_values(random, type, {shape[1]})),
             lay_out_unchanged(random, integers(random.one_in(4) ? kBool : type, shape, divisors))}};
  test.outputs.emplace_back(type, shape);
  test.error = {TP_ERROR_INVALID_ARGUMENT,
                {"y" + to_string(coordinates_of(first, shape)) + " is 0", "division by zero"},
                true};
  return test;
}

std::vector<Refusal> function_refusals() {
  const Operand mask{kBool, {2, 3}};
  std::vector<Refusal> table;
  for (const char* op : kDivisions) {
    table.push_back({op, {mask, mask}, {}, {"both bool"}});
    table.push_back({op, {{kInt32, {2}}, {kInt32, {}, {0}}}, {}, {"y is 0"}, {}, {}, Operand{kInt32, {2}}});
  }
  for (const char* op : kPairFunctions) {
    table.push_back({op, {{kFloat32, {2, 3}}, {kFloat32, {3, 2}}}, {}, {"[2, 3]", "[3, 2]"}});
    table.push_back({op, {{kUInt64, {2, 3}}, {kInt8, {}}}, {}, {"uint64", "int8"}});
  }
  for (const char* op : kUnaryFunctions) table.push_back({op, {mask}, {}, {"bool"}});
  for (const char* op : {"exp", "log", "sqrt", "sigmoid"})
    table.push_back({op, {{kInt32, {2, 3}}}, {}, {"int32", "float"}});
  return table;
}

/// Any shape, or rows on both sides of one, two and three blocks.
Dims function_shape(Random& random) {
  return random.one_in(2) ? random_shape(random) : Dims{random.between(1, 3), random.between(1, 200)};
}

std::vector<Suite> function_suites() {
  return {
      {"unary_functions", 432, Scale::kSmall,
       [](Random& random, int64_t index) { return unary_function(random, index, function_shape(random)); }},
      {"unary_functions_threaded", 2, Scale::kThreaded,
       [](Random& random, int64_t index) {
         return unary_function(random, 5 + 7 * index, {701, 401});
       }},
      {"binary_functions", 650, Scale::kSmall,
       [](Random& random, int64_t index) { return pair_function(random, index, function_shape(random)); }},
      {"binary_functions_threaded", 2, Scale::kThreaded,
       [](Random& random, int64_t index) {
         return pair_function(random, 9 + 32 * index, {499, 401});
       }},
      {"binary_functions_at_the_edges", 60, Scale::kSmall, edge_pairs},
      {"zero_divisors", 48, Scale::kSmall, zero_divisor},
      refusal_suite("function_errors", function_refusals()),
  };
}

const Registration function_registration("elementwise", function_suites);

}  // namespace
}  // namespace conformance
