// Reductions, cumsum and softmax: their oracles, their valid calls and their errors. Floats that are summed
// are small integers, so every order of addition gives the same bits.
#include <cmath>
#include <limits>
#include <utility>

#include "conformance/axes.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

using Real = long double;

constexpr Real kRealInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kRealNan = std::numeric_limits<Real>::quiet_NaN();
constexpr std::array kReductionOps{"reduce_sum", "reduce_max", "reduce_mean", "reduce_min"};
constexpr std::array kLogitTypes{kFloat32, kFloat16, kFloat64, kBFloat16};

Real real_at(const Tensor& tensor, int64_t position) {
  return decode(tensor.type(), tensor.bits(position));
}

void set_real(Tensor& tensor, int64_t position, Real value) {
  tensor.set_bits(position, encode(tensor.type(), std::isnan(value) ? kRealNan : value));
  if (std::isnan(value)) tensor.mark_any_nan(position, true);
}

/// An integer or a bool, modulo 2^64.
uint64_t wrapped_at(const Tensor& tensor, int64_t position) {
  if (tensor.type() == kBool) return is_true(tensor, position) ? 1 : 0;
  if (tensor.type().kind == Kind::kUnsigned) return tensor.bits(position);
  return static_cast<uint64_t>(integer_at(tensor, position));
}

Tensor reduction_oracle(const std::string& op, const Tensor& x, const Dims& kept_shape) {
  const bool is_float = x.type().kind == Kind::kFloat;
  const bool is_extreme = op == "reduce_min" || op == "reduce_max";
  Tensor result(is_float || is_extreme ? x.type() : op == "reduce_sum" ? kInt64 : kFloat64, kept_shape);
  const Real start = !is_extreme ? 0 : op == "reduce_min" ? kRealInfinity : -kRealInfinity;
  std::vector<Real> reals(result.size(), start);
  std::vector<uint64_t> words(result.size());
  Dims strides = c_order_strides(kept_shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= kept_shape[axis] == 1 ? 0 : 1;
  int64_t position = 0;
  for_each_offset(x.shape(), strides, [&](int64_t to) {
    const Real value = real_at(x, position);
    if (!is_extreme) {
      reals[to] += value;
      words[to] += is_float ? 0 : wrapped_at(x, position);
    } else if (std::isnan(value) || (start > 0 ? value < reals[to] : value > reals[to])) {
      reals[to] = value;
    }
    ++position;
  });
  for (int64_t i = 0; i < result.size(); ++i) {
    const int64_t count = op == "reduce_mean" ? x.size() / result.size() : 1;
    set_real(result, i, reals[i] / static_cast<Real>(count));
    if (op == "reduce_sum" && !is_float) result.set_bits(i, words[i]);
  }
  return result;
}

Tensor cumsum_oracle(const Tensor& x, int64_t axis, bool exclusive, bool reverse) {
  Tensor result(x.type() == kBool ? kInt64 : x.type(), x.shape());
  const Lines lines(x.shape(), axis);
  for (int64_t line = 0; line < lines.count; ++line) {
    Real real = 0;
    uint64_t word = 0;
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t at = lines.start(line) + (reverse ? lines.length - 1 - i : i) * lines.step;
      if (x.type().kind == Kind::kFloat) {
        const Real before = std::exchange(real, real + real_at(x, at));
        set_real(result, at, exclusive ? before : real);
      } else {
        const uint64_t before = std::exchange(word, word + wrapped_at(x, at));
        result.set_bits(at, exclusive ? before : word);
      }
    }
  }
  return result;
}

Tensor softmax_oracle(const Tensor& x, int64_t axis, bool logarithm) {
  Tensor result(x.type(), x.shape());
  const Lines lines(x.shape(), axis);
  for (int64_t line = 0; line < lines.count; ++line) {
    const auto at = [&](int64_t i) { return lines.start(line) + i * lines.step; };
    Real peak = -kRealInfinity;
    for (int64_t i = 0; i < lines.length; ++i) peak = std::max(peak, real_at(x, at(i)));
    const auto gap = [&](int64_t i) { return static_cast<double>(real_at(x, at(i)) - peak); };
    Real sum = 0;
    for (int64_t i = 0; i < lines.length; ++i) sum += std::exp(gap(i));
    const Real log_sum = std::log(sum);
    for (int64_t i = 0; i < lines.length; ++i)
      set_real(result, at(i), logarithm ? gap(i) - log_sum : std::exp(gap(i)) / sum);
  }
  return result;
}

/// Multiples of `step` within `count` steps of `middle`.
Tensor grid_values(Random& random, Type type, const Dims& shape, Real middle, Real step, int64_t count) {
  std::vector<uint64_t> choices;
  for (int64_t i = -count; i <= count; ++i)
    choices.push_back(encode(type, middle + static_cast<Real>(i) * step));
  Tensor values(type, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, choices[random.below(2 * count + 1)]);
  return values;
}

/// Sometimes puts in a few infinities and NaNs, of either sign.
void sprinkle_non_finite(Random& random, Tensor& values) {
  if (values.type().kind != Kind::kFloat || values.size() == 0 || !random.one_in(4)) return;
  for (int64_t count = random.between(1, 3); count > 0; --count) {
    const uint64_t magnitude = infinity_bits(values.type()) + random.pick<uint64_t>({0, 0, 1, 77});
    values.set_bits(random.below(values.size()),
                    magnitude | (random.one_in(2) ? sign_bit(values.type()) : 0));
  }
}

Tensor summable_values(Random& random, Type type, const Dims& shape) {
  if (type.kind != Kind::kFloat) return random_values(random, type, shape);
  Tensor values = grid_values(random, type, shape, random.pick({0, 1}), 1, 4);
  sprinkle_non_finite(random, values);
  return values;
}

/// There are few NaNs, which would hide every other element, and no -0.0, which ties with 0.0.
Tensor comparable_values(Random& random, Type type, const Dims& shape) {
  if (type == kBool) return random_mask(random, type, shape, random_density(random));
  Tensor values = random_values(random, type, shape);
  const bool has_extremes = random.one_in(3);
  for (int64_t i = 0; i < values.size(); ++i) {
    uint64_t bits = has_extremes ? values.bits(i) : random.bits() & all_bits(type);
    if (is_nan(type, bits) || (type.kind == Kind::kFloat && bits == sign_bit(type))) bits = 0;
    values.set_bits(i, bits);
  }
  sprinkle_non_finite(random, values);
  return values;
}

/// Allows the last bit of a float to round the other way, and a subnormal float32 or float64 to become 0.
void allow_error(Case& test, double relative, double absolute) {
  const Type type = test.outputs[0].type();
  test.relative_error = std::max(relative, std::ldexp(1.0, -type.fraction_bits));
  test.absolute_error = std::max(absolute, type == kFloat16   ? 0x1p-24
                                           : type == kFloat64 ? 0x1p-1021
                                                              : 0x1p-125);
}

Case reduction_case(Random& random, const std::string& op, Type type, const Dims& shape, const Dims& axes) {
  const bool is_extreme = op == "reduce_min" || op == "reduce_max";
  Tensor values = is_extreme ? comparable_values(random, type, shape) : summable_values(random, type, shape);
  // Wide integers have no exact sum as float64.
  if (op == "reduce_mean" && type.kind != Kind::kFloat && type.width == 8)
    values = convert(random_values(random, type == kInt64 ? kInt32 : kUInt32, shape), type);
  Case test{op, {lay_out(random, std::move(values))}};
  const bool keep_dims = random.one_in(2);
  test.bargs = without_defaults<uint8_t>(random, {keep_dims}, {0});
  Dims kept_shape = shape;
  Dims result_shape;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_reduced = axes.empty() || std::ranges::count(axes, axis) != 0;
    if (is_reduced) kept_shape[axis] = 1;
    if (!is_reduced || keep_dims) result_shape.push_back(kept_shape[axis]);
    if (is_reduced && is_extreme && shape[axis] == 0) test.error = {TP_ERROR_INVALID_ARGUMENT, {"is empty"}};
  }
  for (const int64_t axis : axes) test.iargs.push_back(spell_axis(random, axis, std::ssize(shape)));
  test.outputs = {reduction_oracle(op, test.inputs[0].values, kept_shape).reshaped(result_shape)};
  if (op == "reduce_mean") allow_error(test, 0, 0);
  return test;
}

Case cumsum_case(Random& random, Tensor values, int64_t axis, bool exclusive, bool reverse) {
  Case test{"cumsum", {lay_out(random, std::move(values))}};
  const Tensor& x = test.inputs[0].values;
  test.iargs = without_defaults<int64_t>(random, {spell_axis(random, axis, x.rank())}, {-1});
  test.bargs = without_defaults<uint8_t>(random, {exclusive, reverse}, {0, 0});
  test.outputs = {cumsum_oracle(x, axis, exclusive, reverse)};
  test.in_place = x.type() != kBool;
  return test;
}

Case cumsum_case(Random& random, Type type, const Dims& shape, int64_t axis) {
  const bool exclusive = random.one_in(3);
  const bool reverse = random.one_in(3);
  return cumsum_case(random, summable_values(random, type, shape), axis, exclusive, reverse);
}

Case softmax_case(Random& random, bool logarithm, Input input, int64_t axis) {
  Case test{logarithm ? "log_softmax" : "softmax", {std::move(input)}};
  const Tensor& x = test.inputs[0].values;
  test.iargs = without_defaults<int64_t>(random, {spell_axis(random, axis, x.rank())}, {-1});
  test.outputs = {softmax_oracle(x, axis, logarithm)};
  test.in_place = true;
  const double error = x.type() == kFloat64 ? 1e-12 : 1e-4;
  allow_error(test, error, logarithm ? error / 10 : 0);
  return test;
}

/// Logits of any spread and offset, with some forbidden by -inf.
Case softmax_case(Random& random, bool logarithm, Type type, const Dims& shape, int64_t axis) {
  const Real middle = random.pick({0, 0, 1000, -1000});
  Tensor values = grid_values(random, type, shape, middle, random.pick({0.003, 0.03, 0.03, 0.3, 5.0}), 200);
  if (random.one_in(3)) {
    const Tensor forbidden = random_mask(random, kBool, shape, random_density(random));
    for (int64_t i = 0; i < values.size(); ++i) {
      if (is_true(forbidden, i)) values.set_bits(i, sign_bit(type) | infinity_bits(type));
    }
  }
  sprinkle_non_finite(random, values);
  return softmax_case(random, logarithm, lay_out(random, std::move(values)), axis);
}

Case any_reduction(Random& random, int64_t index) {
  const Dims shape = random_shape(random);
  Dims axes;
  const int64_t one_in = random.pick({1, 2, 2, 3, 100});
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (random.one_in(one_in)) axes.push_back(axis);
  }
  random.shuffle(axes);
  return reduction_case(random, kReductionOps.at(index % 4), kAllTypes.at(index % kAllTypes.size()), shape,
                        axes);
}

Case any_cumsum(Random& random, int64_t index) {
  const Dims shape = random_shape_with_an_axis(random);
  return cumsum_case(random, kAllTypes.at(index % kAllTypes.size()), shape, random_axis(random, shape));
}

Case any_softmax(Random& random, int64_t index) {
  const Dims shape = random_shape_with_an_axis(random);
  return softmax_case(random, index % 2 == 1, kLogitTypes.at(index / 2 % 4), shape,
                      random_axis(random, shape));
}

/// Each of the seven ops in turn, along the middle of three axes.
Case along_the_middle(Random& random, int64_t index, const Dims& shape) {
  const int64_t op = index % 7;
  const Type type = random.one_in(3) ? kFloat32 : op > 4 ? random.pick(kLogitTypes) : random.pick(kAllTypes);
  if (op == 4) return cumsum_case(random, type, shape, 1);
  if (op > 4) return softmax_case(random, op == 6, type, shape, 1);
  return reduction_case(random, kReductionOps.at(op), type, shape,
                        random.pick<Dims>({{1}, {1}, {1}, {0, 1}, {0, 2}, {}}));
}

/// Lines of several pieces, and more short lines than a tile holds.
Case several_blocks(Random& random, int64_t index) {
  const int64_t many = std::min<int64_t>(length_near_a_block(random), 8193);
  const int64_t few = random.between(2, 9);
  const int64_t some = random.between(15, 130);
  return along_the_middle(random, index,
                          random.pick<Dims>({{1, 3 * many, 1},
                                             {few, many, 1},
                                             {1, many, few},
                                             {many, few, 1},
                                             {1, few, many},
                                             {many / 8, few, 3},
                                             {some, 92, 1},
                                             {2, some, 70},
                                             {1, 2100, 17}}));
}

Case threaded_lines(Random& random, int64_t index) {
  const std::array<Dims, 5> shapes{
      {{1, 300'001, 1}, {3, 99'999, 1}, {70'001, 4, 1}, {1, 9001, 33}, {1, 130, 2203}}};
  return along_the_middle(random, index, shapes.at(index % shapes.size()));
}

/// Answers that other libraries have got wrong.
Case worked_line(Random& random, int64_t index) {
  if (index == 0) {
    Case test{"cumsum", {lay_out_unchanged(random, grid_values(random, kFloat16, {3000}, 1, 0, 0))}};
    test.outputs = {cumsum_oracle(test.inputs[0].values, 0, false, false)};
    set_real(test.outputs[0], 2999, 3000);
    return test;
  }
  Tensor logits = grid_values(random, kFloat32, {4098}, -kRealInfinity, 0, 0);
  Tensor expected = grid_values(random, kFloat32, {4098}, 0, 0, 0);
  for (const int64_t position : {4096, 4097}) {
    set_real(logits, position, 0);
    set_real(expected, position, 0.5);
  }
  Case test{"softmax", {lay_out_unchanged(random, std::move(logits))}};
  test.outputs = {expected};
  return test;
}

std::vector<Refusal> reduction_refusals() {
  const Operand data{kFloat32, {2, 3}};
  const Operand scalar{kFloat32, {}};
  std::vector<Refusal> table{
      {"reduce_min", {{kFloat32, {2, 0}}}, {1}, {"[2, 0]", "axis 1 is empty"}},
      {"reduce_max", {{kInt32, {0, 0}}}, {0}, {"[0, 0]", "axis 0 is empty"}},
      {"reduce_sum", {data}, {1, -1}, {"axis 1 twice"}},
      {"reduce_max", {data}, {0, 1, 0}, {"axis 0 twice"}},
      {"softmax", {{kInt32, {2, 3}}}, {}, {"int32"}},
      {"log_softmax", {{kBool, {2, 3}}}, {}, {"bool"}},
  };
  for (const char* op :
       {"reduce_sum", "reduce_mean", "reduce_min", "reduce_max", "cumsum", "softmax", "log_softmax"}) {
    table.push_back({op, {data}, {2}, {"axis", "2"}});
    table.push_back({op, {data}, {-3}, {"axis", "-3"}});
    table.push_back({op, {scalar}, {0}, {"axis", "scalar"}});
  }
  return table;
}

std::vector<Suite> reduction_suites() {
  return {
      {"reduce", 780, Scale::kSmall, any_reduction},
      {"cumsum", 260, Scale::kSmall, any_cumsum},
      {"softmax", 240, Scale::kSmall, any_softmax},
      {"reduce_and_scan_blocks", 140, Scale::kSmall, several_blocks},
      {"reduce_and_scan_threaded", 14, Scale::kThreaded, threaded_lines},
      {"reduce_and_scan_worked", 2, Scale::kSmall, worked_line},
      refusal_suite("reduce_and_scan_errors", reduction_refusals()),
  };
}

const Registration registration("reduce", reduction_suites);

}  // namespace
}  // namespace conformance
