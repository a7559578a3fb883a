#include "conformance/generate.h"

#include <algorithm>
#include <utility>

#include "conformance/numbers.h"

namespace conformance {
namespace {

uint64_t special_float(Random& random, Type type) {
  const uint64_t infinity = infinity_bits(type);
  const uint64_t smallest_normal = uint64_t{1} << type.fraction_bits;
  const uint64_t fraction = random.bits() % smallest_normal;
  const uint64_t magnitude =
      random.pick<uint64_t>({0, 1, fraction, smallest_normal - 1, smallest_normal, encode(type, 1),
                             infinity - 1, infinity, infinity + 1, infinity | fraction, sign_bit(type) - 1});
  return random.one_in(2) ? magnitude | sign_bit(type) : magnitude;
}

/// At or beside the midpoint of two floats, where rounding twice goes wrong.
uint64_t integer_near_a_tie(Random& random, Type type) {
  const int64_t precision = random.pick({8, 11, 24, 53});
  const int64_t spare_bits = 8 * type.width - 1 - precision;
  if (spare_bits < 0) return random.bits();
  const uint64_t midpoint = (random.bits() >> (63 - precision)) | uint64_t{1} << precision | 1;
  return (midpoint << random.between(0, spare_bits)) + random.between(-1, 1);
}

uint64_t special_integer(Random& random, Type type) {
  const uint64_t magnitude =
      random.one_in(2)
          ? integer_near_a_tie(random, type)
          : random.pick<uint64_t>({0, 1, sign_bit(type), sign_bit(type) - 1, (uint64_t{1} << 53) + 1, 65519,
                                   65520, random.bits() >> random.below(64)});
  return (random.one_in(3) ? 0 - magnitude : magnitude) & all_bits(type);
}

uint64_t special_value(Random& random, Type type) {
  return type.kind == Kind::kFloat ? special_float(random, type) : special_integer(random, type);
}

/// Lone bits catch a test of only part of an element.
Tensor true_values(Random& random, Type type, int64_t count) {
  Tensor values(type, {count});
  const bool only_ones = random.one_in(4);
  for (int64_t i = 0; i < count; ++i) {
    while (!is_true(values, i)) {
      const uint64_t lone_bit = uint64_t{1} << random.below(int64_t{8} * type.width);
      values.set_bits(i, only_ones ? encode(type, 1) : random.pick({lone_bit, special_value(random, type)}));
    }
  }
  return values;
}

/// Out of 65536.
uint64_t chance_of_true(Random& random, Density density) {
  const uint64_t few = random.pick({64, 1024, 6000});
  switch (density) {
    case Density::kNone:
      return 0;
    case Density::kSparse:
      return few;
    case Density::kNearlyFull:
      return 65536 - few;
    case Density::kFull:
      return 65536;
    default:
      return 32768;
  }
}

}  // namespace

Dims random_shape(Random& random) {
  const bool high_rank = random.one_in(8);
  Dims shape(high_rank ? random.pick<int64_t>({random.between(6, 31), 32}) : random.between(0, 5), 1);
  int64_t room = 1000;
  for (int64_t& length : shape) {
    const int64_t longest = high_rank ? 3 : random.pick({3, 9, 40, 130});
    length = random.between(1, std::min(room, longest));
    room /= length;
  }
  if (!shape.empty() && random.one_in(12)) shape[0] = 0;
  random.shuffle(shape);
  return shape;
}

Dims random_shape_with_an_axis(Random& random) {
  const Dims shape = random_shape(random);
  return shape.empty() ? Dims{random.between(1, 300)} : shape;
}

int64_t random_axis(Random& random, const Dims& shape) {
  return random.one_in(2) ? random.below(std::ssize(shape)) : std::ranges::max_element(shape) - shape.begin();
}

Dims random_broadcast_source(Random& random, const Dims& shape) {
  if (random.one_in(3)) return shape;
  Dims source(shape.begin() + (random.one_in(2) ? 0 : random.between(0, std::ssize(shape))), shape.end());
  for (int64_t& length : source) {
    if (random.one_in(3)) length = 1;
  }
  return source;
}

int64_t length_near_a_block(Random& random) {
  const int64_t block = random.pick({256, 512, 1024, 2048, 2048, 4096, 4096, 8192, 16384, 65536});
  return block + random.pick({-65, -1, -1, 0, 0, 1, 1, 63});
}

int64_t spell_axis(Random& random, int64_t axis, int64_t rank) {
  return random.one_in(2) ? axis : axis - std::max<int64_t>(rank, 1);
}

Type random_partner(Random& random, Type type) {
  const Type partner = random.pick(kAllTypes);
  return promote(type, partner) ? partner : type;
}

Type random_mask_type(Random& random) {
  return random.one_in(3) ? random.pick(kIntegerTypes) : random.pick({kBool, kUInt8});
}

Density random_density(Random& random) {
  return random.pick({Density::kNone, Density::kSparse, Density::kSparse, Density::kHalf, Density::kHalf,
                      Density::kHalf, Density::kRuns, Density::kRuns, Density::kNearlyFull, Density::kFull});
}

Tensor random_values(Random& random, Type type, const Dims& shape) {
  Tensor values(type, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, random.bits());
  const int64_t specials = std::min<int64_t>((values.size() + random.below(2)) / 2, 4096);
  for (int64_t i = 0; i < specials; ++i) {
    const int64_t position = random.below(values.size());
    values.set_bits(position, special_value(random, type));
  }
  return values;
}

Tensor random_mask(Random& random, Type type, const Dims& shape, Density density) {
  constexpr int64_t kPoolSize = 16;
  const Tensor trues = true_values(random, type, kPoolSize);
  const uint64_t negative_zero = type.kind == Kind::kFloat ? sign_bit(type) : 0;
  const uint64_t chance = chance_of_true(random, density);

  Tensor mask(type, shape);
  const int64_t longest_run = 1 + mask.size() / random.pick({2, 8, 64});
  for (int64_t i = 0; i < mask.size();) {
    const int64_t run = density == Density::kRuns ? random.between(1, longest_run) : 1;
    const bool truth = random.bits() % 65536 < chance;
    for (const int64_t end = std::min(i + run, mask.size()); i < end; ++i) {
      const int64_t choice = random.below(kPoolSize);
      mask.set_bits(i, truth ? trues.bits(choice) : negative_zero * (choice % 2));
    }
  }
  return mask;
}

Input lay_out(Random& random, Tensor values, Order order) {
  Layout layout = make_layout(random, values.shape(), order);
  if (repeats_elements(values.shape(), layout.strides)) {
    // These strides are dense apart from the zeros, so each offset is also a position in `values`.
    Tensor repeated(values.type(), values.shape());
    int64_t position = 0;
    for_each_offset(values.shape(), layout.strides,
                    [&](int64_t offset) { repeated.set(position++, values, offset); });
    values = std::move(repeated);
  }
  return {std::move(values), std::move(layout)};
}

Input lay_out(Random& random, Tensor values) {
  return lay_out(random, std::move(values), random_input_order(random));
}

Input lay_out_unchanged(Random& random, Tensor values) {
  return lay_out(random, std::move(values), random.one_in(2) ? Order::kC : random_output_order(random));
}

Tensor integers(Type type, const Dims& shape, const Dims& values) {
  Tensor result(type, shape);
  for (int64_t i = 0; i < result.size(); ++i) result.set_bits(i, values.at(i));
  return result;
}

Input integer_input(Random& random, const Dims& shape, const Dims& values) {
  Tensor tensor = integers(random.pick(kIntegerTypes), shape, values);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (decode(tensor.type(), tensor.bits(i)) != static_cast<long double>(values[i]))
      tensor = integers(kInt64, shape, values);
  }
  return lay_out_unchanged(random, std::move(tensor));
}

Dims one_element_shape(Random& random) {
  return random.pick<Dims>({{}, {}, {1}, {1, 1}});
}

Tensor fitting_value(Random& random, Type from, Type type) {
  const bool is_flag = from == kBool || type == kBool;
  const bool is_real = from.kind == Kind::kFloat && type.kind == Kind::kFloat;
  Tensor value(from, one_element_shape(random));
  value.set_bits(0, encode(from, is_real ? random.pick({0.1, -2.5, -0.0, 1.0})
                                         : static_cast<double>(random.below(is_flag ? 2 : 100))));
  return value;
}

}  // namespace conformance
