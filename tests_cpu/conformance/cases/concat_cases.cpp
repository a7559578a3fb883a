// concat: its oracle, its valid calls and its errors.
#include <utility>

#include "conformance/axes.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

using Types = std::vector<Type>;

constexpr int64_t kTypeCount = std::ssize(kAllTypes);

/// If there are floats, only they count. Without one, uint64 and a signed type give nothing.
std::optional<Type> common_type(Types types) {
  const auto is_integral = [](Type type) { return type.kind != Kind::kFloat; };
  if (!std::ranges::all_of(types, is_integral)) std::erase_if(types, is_integral);
  std::optional<Type> common = kBool;
  for (const Type type : types) common = common ? promote(*common, type) : common;
  return common;
}

Tensor concat_oracle(const std::vector<Input>& inputs, int64_t axis, Type type) {
  Dims shape = inputs[0].values.shape();
  shape[axis] = 0;
  for (const Input& input : inputs) shape[axis] += input.values.shape()[axis];
  Tensor result(type, shape);
  const Lines to(shape, axis);
  int64_t start = 0;
  for (const Input& input : inputs) {
    const Tensor piece = convert(input.values, type);
    const Lines from(piece.shape(), axis);
    for (int64_t line = 0; line < from.count; ++line) {
      for (int64_t i = 0; i < from.length; ++i)
        result.set(to.start(line) + (start + i) * to.step, piece, from.start(line) + i * from.step);
    }
    start += from.length;
  }
  return result;
}

/// A piece of each type, at most as long as `shape` along the axis, and sometimes empty.
Case concat_case(Random& random, const Dims& shape, int64_t axis, const Types& types) {
  Case test{"concat", {}};
  for (const Type type : types) {
    const int64_t length =
        random.pick<int64_t>({0, random.between(0, shape[axis]), shape[axis], shape[axis]});
    test.inputs.push_back(lay_out(random, random_values(random, type, replace_axis(shape, axis, {length}))));
  }
  test.iargs = without_defaults<int64_t>(random, {spell_axis(random, axis, std::ssize(shape))}, {0});
  const std::optional<Type> type = common_type(types);
  test.outputs = {concat_oracle(test.inputs, axis, type.value_or(kInt64))};
  if (!type) test.error = {TP_ERROR_INVALID_ARGUMENT, {"uint64"}};
  test.in_place = types.size() == 1;
  return test;
}

Case of_any_shape(Random& random, const Types& types) {
  const Dims shape = random_shape_with_an_axis(random);
  return concat_case(random, shape, random_axis(random, shape), types);
}

Case one_type(Random& random, int64_t index) {
  return of_any_shape(random, Types(random.between(1, 5), kAllTypes.at(index % kTypeCount)));
}

/// Every three types in every order, since promotion by pairs would depend on the order.
Case three_types(Random& random, int64_t index) {
  Types types;
  for (const int64_t type : coordinates_of(index, Dims(3, kTypeCount))) types.push_back(kAllTypes.at(type));
  return concat_case(random, {2, random.between(1, 40)}, random.below(2), types);
}

/// On both sides of the counts where a call's lists leave the stack.
Case many_inputs(Random& random, int64_t index) {
  Types types(random.pick({8, 9, 16, 17, 32, 33, 70}), random.pick(kAllTypes));
  if (index % 2 == 1) types[random.below(std::ssize(types))] = random_partner(random, types[0]);
  return concat_case(random, {3, 2, 5}, random.below(3), types);
}

Case threaded(Random& random, int64_t index) {
  Types types(3, kTypeOfEachWidth.at(index % 4));
  if (index >= 4) types[1] = kInt16;
  return concat_case(random, {random.between(1100, 1300) / types[0].width, 1009}, index / 2 % 2, types);
}

std::vector<Refusal> refusals() {
  const Operand data{kFloat32, {2, 3}};
  const Operand scalar{kFloat32, {}};
  return {
      {"concat", {scalar, scalar}, {}, {"inputs[0]", "scalar"}},
      {"concat", {data, scalar}, {}, {"inputs[1]", "[]", "[2, 3]"}},
      {"concat", {data, {kFloat32, {2, 3, 1}}}, {}, {"inputs[1]", "[2, 3, 1]", "[2, 3]"}},
      {"concat", {data, data, {kFloat32, {2, 4}}}, {}, {"inputs[2]", "[2, 4]", "[2, 3]"}},
      {"concat", {data, {kFloat32, {1, 3}}}, {-1}, {"inputs[1]", "[1, 3]", "[2, 3]"}},
      {"concat", {data, {kFloat32, {0, 4}}}, {}, {"inputs[1]", "[0, 4]"}},
      {"concat", {data, {kFloat32, {0}}}, {}, {"inputs[1]", "[0]"}},
      {"concat", {data, data}, {2}, {"axis", "2"}},
      {"concat", {data}, {-3}, {"axis", "-3"}},
      {"concat", {data}, {int64_t{1} << 32}, {"axis", "4294967296"}},
      {"concat", {{kUInt64, {0}}, {kInt8, {2}}}, {}, {"uint64", "int8"}},
  };
}

std::vector<Suite> suites() {
  return {
      {"concat", 40 * kTypeCount, Scale::kSmall, one_type},
      {"concat_promotion", kTypeCount * kTypeCount * kTypeCount, Scale::kSmall, three_types},
      {"concat_many_inputs", 40, Scale::kSmall, many_inputs},
      {"concat_threaded", 8, Scale::kThreaded, threaded},
      refusal_suite("concat_errors", refusals()),
  };
}

const Registration registration("window", suites);

}  // namespace
}  // namespace conformance
