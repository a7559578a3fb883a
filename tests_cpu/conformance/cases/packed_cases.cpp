// Packed masks. Each case packs a mask of bools, whose result the op's own oracle gives.
#include <utility>

#include "conformance/axes.h"
#include "conformance/cases/patterns.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/mask_oracle.h"
#include "conformance/oracles/order_oracle.h"
#include "conformance/refusal.h"

namespace conformance {
namespace {

Dims with_last(Dims shape, int64_t length) {
  shape.back() = length;
  return shape;
}

/// Writes the mask into the bits of `words` from `offset` on, and leaves the other bits.
Tensor with_bits(Tensor words, const Tensor& mask, int64_t offset) {
  const int64_t length = mask.shape().back();
  const int64_t word_bits = int64_t{8} * words.type().width;
  for (int64_t i = 0; i < mask.size(); ++i) {
    const int64_t bit = offset + i % length;
    const int64_t word = i / length * words.shape().back() + bit / word_bits;
    const uint64_t one = uint64_t{1} << bit % word_bits;
    words.set_bits(word, is_true(mask, i) ? words.bits(word) | one : words.bits(word) & ~one);
  }
  return words;
}

struct Packed {
  Tensor mask;
  int64_t offset;
  Input words;
};

/// In any type and layout, with random spare bits. Most rows end in their last word, where a guard may
/// follow.
Packed packed_mask(Random& random, const Dims& shape) {
  Tensor mask = random_mask(random, kBool, shape, random_density(random));
  const Type type = random.pick(kIntegerTypes);
  const auto offset = random.pick<int64_t>({0, 0, random.between(1, 7), random.between(8, 200)});
  const int64_t word_bits = int64_t{8} * type.width;
  const int64_t count = (offset + shape.back() + word_bits - 1) / word_bits + (random.one_in(5) ? 2 : 0);
  Tensor words = with_bits(random_values(random, type, with_last(shape, count)), mask, offset);
  return {std::move(mask), offset, lay_out_unchanged(random, std::move(words))};
}

/// A mask whose leading axes broadcast to `shape`.
Packed broadcast_mask(Random& random, const Dims& shape) {
  Dims own(shape.begin(), shape.end() - 1);
  if (random.one_in(2)) own = random_broadcast_source(random, own);
  own.push_back(shape.back());
  return packed_mask(random, own);
}

Input values(Random& random, Type type, const Dims& shape) {
  return lay_out(random, random_values(random, type, shape));
}

Case where_case(Random& random, const Dims& shape) {
  const Packed cond = broadcast_mask(random, shape);
  const Type type = random.pick(kAllTypes);
  Dims leading(shape.begin(), shape.end() - 1);
  if (random.one_in(4)) leading = random_broadcast_source(random, leading);
  leading.push_back(shape.back());
  Input x = values(random, type, leading);
  Input y = values(random, random.one_in(4) ? random_partner(random, type) : type,
                   random.one_in(2) ? shape : random_broadcast_source(random, shape));
  if (random.one_in(2)) std::swap(x, y);
  Case test{"where", {cond.words, x, y}, without_defaults<int64_t>(random, {cond.offset}, {0}), {}, {1}};
  test.outputs = {oracle::where(cond.mask, x.values, y.values)};
  return test;
}

Case boolean_mask_case(Random& random, const Dims& shape) {
  const int64_t axis = random.below(std::ssize(shape));
  const int64_t end = random.one_in(2) ? std::ssize(shape) : random.between(axis + 1, std::ssize(shape));
  const Packed mask = packed_mask(random, Dims(shape.begin() + axis, shape.begin() + end));
  Case test{"boolean_mask", {values(random, random.pick(kAllTypes), shape), mask.words}, {}, {}, {1}};
  test.iargs =
      without_defaults<int64_t>(random, {spell_axis(random, axis, std::ssize(shape)), mask.offset}, {0, 0});
  test.outputs = {oracle::boolean_mask(test.inputs[0].values, mask.mask, axis)};
  test.shape_inputs = {1};
  return test;
}

Case nonzero_case(Random& random, const Dims& shape) {
  const Packed x = packed_mask(random, shape);
  const int64_t size = random.one_in(3) ? random.between(0, x.mask.size()) : -1;
  Case test{"nonzero", {x.words}, {size, -3, x.offset, shape.back()}, {}, {1}};
  test.outputs = {oracle::nonzero(x.mask, size, -3)};
  if (size < 0) test.shape_inputs = {0};
  return test;
}

Case top_k_case(Random& random, const Dims& shape) {
  const int64_t axis = random.one_in(2) ? std::ssize(shape) - 1 : random.below(std::ssize(shape));
  const Pattern pattern = random.pick({Pattern::kAnyBits, Pattern::kFewValued, Pattern::kExtremes});
  const Input x = lay_out(random, patterned_values(random, random.pick(kAllTypes), shape, axis, pattern));
  Packed mask = broadcast_mask(random, shape);
  mask.words.name = "mask";
  const int64_t k = random.between(0, std::min<int64_t>(shape[axis] + 2, 40));
  const bool sorted = random.one_in(2);
  const bool largest = random.one_in(2);
  Case test{"top_k", {x, mask.words}, {k, axis, mask.offset}, {}, {sorted, largest, 1}};
  test.outputs = oracle::top_k(x.values, k, axis, sorted, largest, &mask.mask);
  return test;
}

Case pack_bits_case(Random& random, const Dims& shape) {
  const Input mask =
      lay_out(random, random_mask(random, random_mask_type(random), shape, random_density(random)));
  Case test{"pack_bits", {mask}};
  test.outputs = {with_bits(Tensor(kUInt8, with_last(shape, (shape.back() + 7) / 8)), mask.values, 0)};
  return test;
}

Case unpack_bits_case(Random& random, const Dims& shape) {
  const Packed bits = packed_mask(random, shape);
  Case test{"unpack_bits", {bits.words}, {shape.back(), bits.offset}};
  if (bits.offset == 0 && random.one_in(2)) test.iargs.pop_back();
  Tensor& result = test.outputs.emplace_back(kBool, shape);
  for (int64_t i = 0; i < result.size(); ++i) result.set_bits(i, is_true(bits.mask, i) ? 1 : 0);
  return test;
}

constexpr std::array kMakers{where_case, boolean_mask_case, nonzero_case,
                             top_k_case, pack_bits_case,    unpack_bits_case};
constexpr int64_t kOpCount = std::ssize(kMakers);

Case any_shape(Random& random, int64_t index) {
  return kMakers.at(index % kOpCount)(random, random_shape_with_an_axis(random));
}

/// Below, at and above each vector and word, alone and in rows that start at any bit of the result.
Case short_rows(Random& random, int64_t index) {
  const int64_t length = random.one_in(3) ? 8 * random.between(1, 24) : random.between(1, 200);
  return kMakers.at(index % kOpCount)(
      random, index / kOpCount % 2 == 0 ? Dims{length} : Dims{random.between(2, 9), length});
}

Case long_rows(Random& random, int64_t index) {
  return kMakers.at(index % kOpCount)(random, {random.between(1, 3), random.between(4000, 18000)});
}

Case threaded(Random& random, int64_t index) {
  const std::array<Dims, 2> shapes{{{5, 700, 171}, {5, 2, 66000}}};
  return kMakers.at(index % kOpCount)(random, shapes.at(index / kOpCount));
}

/// The output may be the mask itself, though each of its words decides several elements.
Case into_the_mask(Random& random, int64_t /*index*/) {
  const Dims shape{random.between(1, 3), random.pick({random.between(1, 300), random.between(66000, 67000)})};
  const Tensor mask = random_mask(random, kBool, shape, Density::kHalf);
  const Tensor words = with_bits(random_values(random, kUInt8, shape), mask, 0);
  Case test{"where",
            {lay_out_unchanged(random, words), values(random, kUInt8, shape), values(random, kUInt8, {})},
            {},
            {},
            {1}};
  test.outputs = {oracle::where(mask, test.inputs[1].values, test.inputs[2].values)};
  test.in_place = true;
  return test;
}

std::vector<Refusal> refusals() {
  const Operand x{kFloat32, {70}};
  const Operand rows{kFloat32, {2, 70}};
  const Operand scalar{kFloat32, {}};
  const Operand bools{kBool, {70}};
  const Operand words{kInt32, {3}};
  const Operand too_few{kInt32, {2}};
  const auto as_mask = [](const Operand& operand) {
    return Operand{operand.type, operand.shape, {}, "mask"};
  };
  const auto packed = [](const char* op, std::vector<Operand> inputs, Dims iargs,
                         std::vector<std::string> fragments) {
    Refusal refusal{op, std::move(inputs), std::move(iargs), std::move(fragments)};
    refusal.bargs.assign(refusal.op == "top_k" ? 3 : 1, 1);
    return refusal;
  };
  return {
      packed("where", {too_few, x, x}, {}, {"cond", "64 bits", "70 bits"}),
      packed("where", {words, x, x}, {27}, {"cond", "96 bits", "bit_offset 27"}),
      packed("where", {words, x, x}, {INT64_MAX}, {"bit_offset 9223372036854775807"}),
      packed("where", {words, x, x}, {-1}, {"bit_offset", "-1"}),
      packed("where", {bools, x, x}, {}, {"cond", "bool", "integer"}),
      packed("where", {{kUInt8, {}}, x, x}, {}, {"cond", "[]"}),
      packed("where", {words, scalar, scalar}, {}, {"x and y", "[]"}),
      packed("where", {{kInt32, {3, 3}}, rows, x}, {}, {"[3, 3]", "[2, 70]"}),
      {"where", {bools, x, x}, {1}, {"bit_offset", "packed"}},

      packed("boolean_mask", {x, too_few}, {}, {"mask", "64 bits", "70 bits"}),
      packed("boolean_mask", {x, {kInt32, {1, 3}}}, {}, {"[1, 3]", "[70]"}),
      packed("boolean_mask", {rows, {kInt32, {1, 3}}}, {}, {"[1, 3]", "[2, 70]"}),
      packed("boolean_mask", {scalar, words}, {}, {"[3]", "[]"}),
      packed("boolean_mask", {x, {kInt32, {}}}, {}, {"mask", "[]"}),
      {"boolean_mask", {x, bools}, {0, 1}, {"bit_offset", "packed"}},

      packed("nonzero", {words}, {}, {"length", "missing"}),
      packed("nonzero", {words}, {-1, -1, 0, -2}, {"length", "-2"}),
      packed("nonzero", {words}, {4, -1, 0, 97}, {"96 bits", "97 bits"}),
      packed("nonzero", {x}, {-1, -1, 0, 1}, {"float32", "integer"}),
      {"nonzero", {words}, {-1, -1, 0, 3}, {"length", "packed"}},
      {"nonzero", {words}, {-1, -1, 1}, {"bit_offset", "packed"}},

      packed("top_k", {x, as_mask(too_few)}, {}, {"mask", "64 bits", "70 bits"}),
      packed("top_k", {x, as_mask({kInt32, {2, 3}})}, {}, {"[2, 3]", "[70]"}),
      {"top_k", {x}, {1, -1, 8}, {"bit_offset", "packed"}},

      {"pack_bits", {{kBool, {}}}, {}, {"mask", "[]"}},
      {"unpack_bits", {too_few}, {70}, {"64 bits", "70 bits"}},
      {"unpack_bits", {words}, {-1}, {"length", "-1"}},
      {"unpack_bits", {words}, {1, -1}, {"bit_offset", "-1"}},
      {"unpack_bits", {{kInt32, {}}}, {1}, {"bits", "[]"}},
  };
}

std::vector<Suite> suites() {
  return {
      {"packed", 100 * kOpCount, Scale::kSmall, any_shape},
      {"packed_short_rows", 100 * kOpCount, Scale::kSmall, short_rows},
      {"packed_long_rows", 8 * kOpCount, Scale::kSmall, long_rows},
      {"packed_into_the_mask", 6, Scale::kSmall, into_the_mask},
      {"packed_threaded", 2 * kOpCount, Scale::kThreaded, threaded},
      refusal_suite("packed_errors", refusals()),
  };
}

const Registration registration("mask", suites);

}  // namespace
}  // namespace conformance
