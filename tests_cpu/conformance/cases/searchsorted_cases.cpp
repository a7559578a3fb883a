// searchsorted: its oracle, its valid calls and its errors.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

bool sorts_before(long double a, long double b) {
  return !std::isnan(a) && (std::isnan(b) || a < b);
}

std::vector<long double> compared_numbers(const Tensor& tensor, Type type) {
  const Tensor converted = convert(tensor, type);
  std::vector<long double> numbers;
  for (int64_t i = 0; i < tensor.size(); ++i) numbers.push_back(decode(type, converted.bits(i)));
  return numbers;
}

Tensor searchsorted_oracle(const Tensor& sorted, const Tensor& values, bool right) {
  const Type type = promote(sorted.type(), values.type()).value_or(kInt64);
  const std::vector<long double> rows = compared_numbers(sorted, type);
  const std::vector<long double> sought = compared_numbers(values, type);
  const int64_t length = sorted.shape().back();
  Tensor result(kInt64, values.shape());
  for (int64_t i = 0; i < values.size(); ++i) {
    const auto row = rows.begin() + (sorted.rank() == 1 ? 0 : i / values.shape().back() * length);
    const auto place = right ? std::upper_bound(row, row + length, sought[i], sorts_before)
                             : std::lower_bound(row, row + length, sought[i], sorts_before);
    result.set_bits(i, place - row);
  }
  return result;
}

Tensor ascending_rows(Random& random, Type type, const Dims& shape) {
  Tensor rows = random_values(random, type, shape);
  for (int64_t start = 0; start < rows.size(); start += shape.back()) {
    std::vector<std::pair<long double, uint64_t>> row;
    for (int64_t i = start; i < start + shape.back(); ++i)
      row.emplace_back(decode(type, rows.bits(i)), rows.bits(i));
    std::ranges::stable_sort(row, sorts_before, &std::pair<long double, uint64_t>::first);
    for (int64_t i = 0; i < shape.back(); ++i) rows.set_bits(start + i, row[i].second);
  }
  return rows;
}

/// Half of the values are elements of their row.
Case search_case(Random& random, Type type, Type value_type, const Dims& shape, const Dims& value_shape) {
  const Tensor sorted = ascending_rows(random, type, shape);
  const Tensor present = convert(sorted, value_type);
  Tensor values = random_values(random, value_type, value_shape);
  for (int64_t i = 0; i < values.size() && sorted.size() > 0; ++i) {
    const int64_t row = sorted.rank() == 1 ? 0 : i / value_shape.back();
    if (random.one_in(2)) values.set_bits(i, present.bits(row * shape.back() + random.below(shape.back())));
  }
  const bool right = random.one_in(2);
  Case test{"searchsorted", {lay_out(random, sorted), lay_out(random, values)}};
  test.bargs = without_defaults<uint8_t>(random, {right}, {0});
  test.outputs = {searchsorted_oracle(test.inputs[0].values, test.inputs[1].values, right)};
  return test;
}

Case search_of_any_shape(Random& random, int64_t index) {
  const Type type = kAllTypes.at(index % kAllTypes.size());
  const Type value_type = random.one_in(3) ? random_partner(random, type) : type;
  if (random.one_in(2)) {
    const int64_t length = random.one_in(2) ? random.below(20) : random.between(20, 300);
    return search_case(random, type, value_type, {length}, random_shape(random));
  }
  const Dims shape = random_shape_with_an_axis(random);
  Dims value_shape = shape;
  value_shape.back() = random.pick({0, 1, 3, 9, 20});
  return search_case(random, type, value_type, shape, value_shape);
}

/// On both sides of the lengths where a tree of 64-byte nodes gains a level, with few values and with many.
Case search_near_a_level(Random& random, int64_t index) {
  const Type type = kTypeOfEachWidth.at(index % 4);
  const int64_t node = 64 / type.width;
  const int64_t full = random.pick({node, node * node, node * (node + 1)});
  const int64_t length = full * (type.width == 8 && random.one_in(2) ? node : 1) + random.between(-1, 1);
  return search_case(random, type, type, {length}, {random.pick({5, 130, 300})});
}

/// Rows of up to a node and just over, whose values begin and end anywhere in a batch of searches.
Case search_in_short_rows(Random& random, int64_t index) {
  const Type type = kTypeOfEachWidth.at(index % 4);
  const int64_t length = random.pick({1, 3, 4, 5, 64 / type.width, 64 / type.width + 1});
  const int64_t each = random.pick({1, 3, 7, 63, 64});
  return search_case(random, type, type, {300 / each + 1, length}, {300 / each + 1, each});
}

Case threaded_search(Random& random, int64_t index) {
  if (index == 0) return search_case(random, kFloat32, kFloat32, {70001}, {30011});
  if (index == 1) return search_case(random, kInt16, kInt64, {301, 203}, {301, 67});
  return search_case(random, kFloat32, kFloat64, {2003, 20}, {2003, 5});
}

Case worked_search(Random& random, int64_t index) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  constexpr long double kNaN = std::numeric_limits<long double>::quiet_NaN();
  const auto floats = [&](const std::vector<long double>& numbers) {
    Tensor tensor(kFloat32, {std::ssize(numbers)});
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, encode(kFloat32, numbers[i]));
    return lay_out_unchanged(random, tensor);
  };
  const bool right = index == 1;
  return {.op = "searchsorted",
          .inputs = {floats({1, 3, kNaN}), floats({4, kInfinity, kNaN})},
          .bargs = {right},
          .outputs = {integers(kInt64, {3}, {2, 2, right ? 3 : 2})}};
}

std::vector<Suite> searchsorted_suites() {
  const Operand rows{kFloat32, {2, 3}};
  return {
      {"searchsorted", 16 * std::ssize(kAllTypes), Scale::kSmall, search_of_any_shape},
      {"searchsorted_levels", 48, Scale::kSmall, search_near_a_level},
      {"searchsorted_short_rows", 96, Scale::kSmall, search_in_short_rows},
      {"searchsorted_threaded", 3, Scale::kThreaded, threaded_search},
      {"searchsorted_worked", 2, Scale::kSmall, worked_search},
      refusal_suite("searchsorted_errors",
                    {{"searchsorted", {{kFloat32, {}}, rows}, {}, {"sorted", "[]"}},
                     {"searchsorted", {rows, {kFloat32, {2}}}, {}, {"values", "[2]", "[2, 3]"}},
                     {"searchsorted", {rows, {kFloat32, {1, 3}}}, {}, {"values", "[1, 3]", "[2, 3]"}},
                     {"searchsorted", {rows, {kFloat32, {2, 3, 1}}}, {}, {"values", "[2, 3, 1]"}},
                     {"searchsorted", {{kUInt64, {3}}, {kInt8, {2}}}, {}, {"uint64", "int8"}}}),
  };
}

const Registration searchsorted_registration("order", searchsorted_suites);

}  // namespace
}  // namespace conformance
