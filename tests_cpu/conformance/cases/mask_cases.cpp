// Valid calls of where, select, nonzero, Where and boolean_mask.
#include <algorithm>
#include <utility>

#include "conformance/case.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/mask_oracle.h"
#include "tadpole/tadpole.h"

namespace conformance {
namespace {

/// What a suite fixes about an input. The rest is random.
struct Spec {
  Dims shape;
  std::optional<Type> type = {};
  std::optional<Order> order = {};
  std::optional<Density> density = {};
};

Input make_mask(Random& random, const Spec& spec) {
  const Type type = spec.type.value_or(random_mask_type(random));
  Tensor values = random_mask(random, type, spec.shape, spec.density.value_or(random_density(random)));
  return lay_out(random, std::move(values), spec.order.value_or(random_input_order(random)));
}

Input make_data(Random& random, const Spec& spec) {
  Tensor values = random_values(random, spec.type.value_or(random.pick(kAllTypes)), spec.shape);
  return lay_out(random, std::move(values), spec.order.value_or(random_input_order(random)));
}

/// The inputs of where and select.
Case choice_inputs(Random& random, const char* op, const Spec& cond, const Spec& x, Spec y) {
  Case test{op, {}};
  test.inputs.push_back(make_mask(random, cond));
  test.inputs.push_back(make_data(random, x));
  const Type x_type = test.inputs[1].values.type();
  if (!y.type) y.type = !x.type && random.one_in(3) ? random_partner(random, x_type) : x_type;
  test.inputs.push_back(make_data(random, y));
  return test;
}

Case where_case(Random& random, const Spec& cond, const Spec& x, const Spec& y) {
  Case test = choice_inputs(random, "where", cond, x, y);
  test.outputs.push_back(oracle::where(test.inputs[0].values, test.inputs[1].values, test.inputs[2].values));
  return test;
}

Case select_case(Random& random, const Spec& cond, const Spec& x, const Spec& y, int64_t axis) {
  Case test = choice_inputs(random, "select", cond, x, y);
  if (axis != 0 || random.one_in(2)) test.iargs = {spell_axis(random, axis, std::ssize(x.shape))};
  test.outputs.push_back(
      oracle::select(test.inputs[0].values, test.inputs[1].values, test.inputs[2].values, axis));
  return test;
}

Case nonzero_case(Random& random, const Spec& x, const Dims& iargs = {}) {
  Case test{"nonzero", {}, iargs};
  test.inputs.push_back(make_mask(random, x));
  const int64_t size = iargs.empty() ? -1 : iargs[0];
  test.outputs.push_back(oracle::nonzero(test.inputs[0].values, size, iargs.size() < 2 ? -1 : iargs[1]));
  if (size < 0) test.shape_inputs = {0};
  return test;
}

Case boolean_mask_case(Random& random, const Spec& x, const Spec& mask, int64_t axis) {
  Case test{"boolean_mask", {}};
  test.inputs.push_back(make_data(random, x));
  test.inputs.push_back(make_mask(random, mask));
  if (axis != 0 || random.one_in(2)) test.iargs = {spell_axis(random, axis, std::ssize(x.shape))};
  test.outputs.push_back(oracle::boolean_mask(test.inputs[0].values, test.inputs[1].values, axis));
  test.shape_inputs = {1};
  return test;
}

int64_t any_axis(Random& random, const Dims& shape) {
  return shape.empty() ? 0 : random.below(std::ssize(shape));
}

/// Any of the three forms of select's cond.
Dims select_cond_shape(Random& random, const Dims& shape, int64_t axis) {
  if (random.one_in(5)) return shape;
  if (shape.empty() || random.one_in(6)) return Dims(random.below(4), 1);
  const int64_t length = shape[axis];
  return random.pick<Dims>(
      {{length}, {length}, {1, length, 1}, length % 2 == 0 ? Dims{2, length / 2} : Dims{length, 1}});
}

/// Arguments for nonzero whose size is on either side of the count.
Dims nonzero_arguments(Random& random, int64_t elements) {
  const int64_t size = random.pick<int64_t>({-1, -7, INT64_MIN, 0, 1, random.between(0, elements / 8),
                                             random.between(0, elements), elements, elements + 3});
  return random.pick<Dims>(
      {{}, {}, {size}, {size, random.pick<int64_t>({0, INT64_MIN, (int64_t{1} << 53) + 1})}});
}

// ---- Anything goes ----

Case where_any(Random& random, int64_t /*index*/) {
  const Dims shape = random_shape(random);
  const std::array<Spec, 3> specs{{{random_broadcast_source(random, shape)},
                                   {random_broadcast_source(random, shape)},
                                   {random_broadcast_source(random, shape)}}};
  return where_case(random, specs[0], specs[1], specs[2]);
}

Case select_any(Random& random, int64_t /*index*/) {
  const Dims shape = random_shape(random);
  const int64_t axis = any_axis(random, shape);
  return select_case(random, {select_cond_shape(random, shape, axis)}, {shape}, {shape}, axis);
}

Case nonzero_any(Random& random, int64_t /*index*/) {
  const Spec x{random_shape(random), random.pick(kAllTypes)};
  return nonzero_case(random, x, nonzero_arguments(random, element_count(x.shape)));
}

Case libnd4j_where_any(Random& random, int64_t index) {
  const Dims shape = random_shape(random);
  const Type type = random.pick(kAllTypes);
  Case test = index % 2 == 0
                  ? nonzero_case(random, {shape, type})
                  : select_case(random, {select_cond_shape(random, shape, 0), type}, {shape}, {shape}, 0);
  test.op = "Where";
  test.iargs.clear();
  return test;
}

Case boolean_mask_any(Random& random, int64_t /*index*/) {
  const Dims shape = random_shape(random);
  const int64_t axis = any_axis(random, shape);
  const bool scalar_mask = shape.empty() || (shape.size() < 32 && random.one_in(10));
  const int64_t end = scalar_mask ? axis : random.between(axis + 1, std::ssize(shape));
  return boolean_mask_case(random, {shape}, {Dims(shape.begin() + axis, shape.begin() + end)}, axis);
}

// ---- Every pair of types ----

constexpr int64_t kTypeCount = std::ssize(kAllTypes);

Case promotion(Random& random, int64_t index) {
  const Type x_type = kAllTypes.at(index % kTypeCount);
  const Type y_type = kAllTypes.at(index / kTypeCount % kTypeCount);
  const Dims shape{random.between(2, 5), random.between(60, 200)};
  const int64_t form = index / (kTypeCount * kTypeCount);
  if (!promote(x_type, y_type)) {
    Case test =
        choice_inputs(random, form == 2 ? "select" : "where", {shape}, {shape, x_type}, {shape, y_type});
    test.outputs.emplace_back(kFloat64, shape);
    test.error = {TP_ERROR_INVALID_ARGUMENT, {to_string(x_type), to_string(y_type)}};
    return test;
  }
  if (form == 0) {
    return where_case(random, {shape, {}, Order::kC, Density::kHalf}, {shape, x_type, Order::kC},
                      {shape, y_type, Order::kC});
  }
  if (form == 1) return where_case(random, {shape}, {shape, x_type}, {{}, y_type});
  return select_case(random, {{shape[0]}}, {shape, x_type}, {shape, y_type}, 0);
}

/// All 65536 values of a two-byte type, converted to a float type.
Case every_short_value(Random& random, int64_t index) {
  const Type from = std::array{kInt16, kUInt16, kFloat16, kBFloat16}.at(index % 4);
  const Type with = std::array{kFloat16, kBFloat16, kFloat32, kFloat64}.at(index / 4);
  Case test = choice_inputs(random, "where", {{65536}, {}, Order::kC, Density::kFull},
                            {{65536}, from, Order::kC}, {{}, with});
  for (int64_t i = 0; i < 65536; ++i) test.inputs[1].values.set_bits(i, i);
  test.outputs.push_back(oracle::where(test.inputs[0].values, test.inputs[1].values, test.inputs[2].values));
  return test;
}

// ---- One case of each kernel for a given shape ----

/// Contiguous vectors, in the forms that have a kernel of their own.
Case vector_case(Random& random, int64_t form, int64_t length, Type type) {
  const Spec mask{{length}, {}, Order::kC};
  const Spec data{{length}, type, Order::kC};
  const Spec scalar{{}, type};
  switch (form) {
    case 0:
      return where_case(random, mask, data, data);
    case 1: {
      const int64_t scalars = random.between(1, 3);
      return where_case(random, mask, scalars % 2 == 1 ? scalar : data, scalars >= 2 ? scalar : data);
    }
    case 2:
      return where_case(random, mask, data, {{length}, random_partner(random, type), Order::kC});
    case 3:
      return boolean_mask_case(random, data, mask, 0);
    default: {
      const Spec x{{length}, random.one_in(3) ? kBool : random.pick(kAllTypes), Order::kC};
      return nonzero_case(random, x, nonzero_arguments(random, length));
    }
  }
}
constexpr int64_t kVectorForms = 5;

/// Matrices, with masks and operands along either axis.
Case matrix_case(Random& random, int64_t form, const Dims& shape, Type type, std::optional<Order> order) {
  const Spec data{shape, type, order};
  const Spec mask{shape, {}, order};
  const Dims column{shape[0], 1};
  const Dims row{shape[1]};
  switch (form) {
    case 0:
      return where_case(random, {random.pick({column, row}), {}, order}, data, data);
    case 1:
      return where_case(random, mask, {random.pick({column, row}), type, order},
                        {random.pick({shape, row, {}}), type, order});
    case 2: {
      const auto any_way = [&] { return random.pick({Order::kC, Order::kFortran}); };
      const std::array orders{any_way(), any_way(), Order::kFortran};
      return where_case(random, {shape, {}, orders[0]}, {shape, type, orders[1]}, {shape, type, orders[2]});
    }
    case 3:
      return select_case(random, {{shape[0]}, {}, order}, data, data, 0);
    case 4:
      return select_case(random, {row, {}, order}, data, data, 1);
    case 5:
      return boolean_mask_case(random, data, {{shape[0]}, {}, order}, 0);
    case 6:
      return boolean_mask_case(random, data, {row, {}, order}, 1);
    case 7:
      return boolean_mask_case(random, data, mask, 0);
    default:
      return nonzero_case(random, {shape, random.pick({kBool, type}), order});
  }
}
constexpr int64_t kMatrixForms = 9;

Type type_by_width(int64_t index) {
  return kTypeOfEachWidth.at(index % 4);
}

Case every_length(Random& random, int64_t index) {
  return vector_case(random, index / 800, 1 + index / 4 % 200, type_by_width(index));
}

Case every_width(Random& random, int64_t index) {
  const Dims shape{random.pick<int64_t>({2, 7, 33, 70}), 1 + index / 4 % 70};
  return matrix_case(random, index / 280, shape, type_by_width(index), Order::kC);
}

Case near_blocks(Random& random, int64_t index) {
  const int64_t length = length_near_a_block(random);
  const Type type = random.pick(kAllTypes);
  if (index % 2 == 0) return vector_case(random, index / 2 % kVectorForms, length, type);
  Dims shape{length, length > 10000 ? 2 : random.between(2, 5)};
  random.shuffle(shape);
  return matrix_case(random, index / 2 % kMatrixForms, shape, type, {});
}

/// Enough for 2 to 4 MB of traffic in a where.
int64_t threaded_length(Random& random, Type type) {
  return random.between(2 << 20, 4 << 20) / (1 + 3 * type.width);
}

Case threaded_vectors(Random& random, int64_t index) {
  const Type type = type_by_width(index);
  const int64_t form = index / 4;
  return vector_case(random, form,
                     form < 3 ? threaded_length(random, type)
                              : random.between(1 << 20, 3 << 19) / std::max(1, type.width / 2),
                     type);
}

Case threaded_matrices(Random& random, int64_t index) {
  const Type type = random.pick(kTypeOfEachWidth);
  const int64_t length = threaded_length(random, type);
  const int64_t width = std::array<int64_t, 4>{random.between(2, 9), random.between(30, 900), length / 3,
                                               random.between(2, 900)}
                            .at(index % 4);
  const std::optional<Order> order = index % 4 == 3 ? std::nullopt : std::optional(Order::kC);
  return matrix_case(random, index / 4, {length / width, width}, type, order);
}

Case threaded_high_rank(Random& random, int64_t index) {
  const Dims shape{random.between(5, 9), random.between(30, 40), random.between(2, 4),
                   random.between(350, 450)};
  const int64_t axis = random.below(3);
  const Spec data{shape, random.pick({kFloat16, kInt32})};
  switch (index % 4) {
    case 0:
      return where_case(random, {{shape[0], 1, 1, shape[3]}}, data, {{shape[1], 1, 1}, kInt8});
    case 1:
      return select_case(random, {{shape[axis]}}, data, {shape, kInt8}, axis);
    case 2:
      return boolean_mask_case(random, data, {{shape[axis], shape[axis + 1]}}, axis);
    default:
      return nonzero_case(random, {shape, data.type, {}, Density::kSparse}, nonzero_arguments(random, 30000));
  }
}

/// Rows about as long as the window in which coordinates are computed as floats, and longer.
Case nonzero_long_rows(Random& random, int64_t index) {
  const int64_t length = (1 << 20) + std::array{-1, 1, 700001}.at(index);
  return nonzero_case(random, {{2, length}, kBool, Order::kC, Density::kSparse});
}

/// Over 32 MB of traffic each, which takes the path that bypasses the caches.
Case streaming(Random& random, int64_t index) {
  const auto dense = [](Dims shape, Type type) {
    return Spec{std::move(shape), type, Order::kC, Density::kHalf};
  };
  const Dims square{1301, 1409};
  const Dims narrow{900001, 3};
  const Spec data = dense(square, kFloat64);
  switch (index) {
    case 0:
      return where_case(random, dense({3400003}, kBool), dense({3400003}, kFloat32),
                        dense({3400003}, kFloat32));
    case 1:
      return where_case(random, dense(square, kBool), {square, kFloat64, Order::kFortran}, data);
    case 2:
      return where_case(random, dense({1901, 1409}, kBool), dense({1901, 1409}, kInt64),
                        dense({1409}, kInt64));
    case 3:
      return where_case(random, dense({narrow[0], 1}, kBool), dense(narrow, kInt64), dense(narrow, kInt64));
    case 4:
      return where_case(random, dense({2300003}, kBool), dense({2300003}, kFloat16),
                        dense({2300003}, kFloat64));
    case 5:
      return nonzero_case(random, dense({1301, 1709}, kBool));
    case 6:
      return nonzero_case(random, dense({4400003}, kBool));
    default:
      return select_case(random, dense({7001}, kBool), dense({7001, 385}, kInt64), dense({7001, 385}, kInt64),
                         0);
  }
}

std::vector<Suite> suites() {
  return {
      {"where", 1500, Scale::kSmall, where_any},
      {"select", 1200, Scale::kSmall, select_any},
      {"nonzero", 1200, Scale::kSmall, nonzero_any},
      {"libnd4j_where", 500, Scale::kSmall, libnd4j_where_any},
      {"boolean_mask", 1500, Scale::kSmall, boolean_mask_any},
      {"mask_promotion", 3 * kTypeCount * kTypeCount, Scale::kSmall, promotion},
      {"mask_every_short_value", 16, Scale::kSmall, every_short_value},
      {"mask_every_length", kVectorForms * 800, Scale::kSmall, every_length},
      {"mask_every_width", kMatrixForms * 280, Scale::kSmall, every_width},
      {"mask_near_blocks", 180, Scale::kSmall, near_blocks},
      {"mask_threaded_vectors", kVectorForms * 4, Scale::kThreaded, threaded_vectors},
      {"mask_threaded_matrices", kMatrixForms * 4, Scale::kThreaded, threaded_matrices},
      {"mask_threaded_high_rank", 12, Scale::kThreaded, threaded_high_rank},
      {"nonzero_long_rows", 3, Scale::kStreaming, nonzero_long_rows},
      {"mask_streaming", 8, Scale::kStreaming, streaming},
  };
}

const Registration registration("mask", suites);

}  // namespace
}  // namespace conformance
