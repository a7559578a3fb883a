#include "conformance/cases/index_data.h"

#include <algorithm>

#include "conformance/numbers.h"

namespace conformance {
namespace {

Dims spread_indices(Random& random, int64_t count, int64_t bound, Spread spread) {
  const std::array hot{random.below(bound), random.below(bound), random.below(bound)};
  Dims indices(count);
  for (int64_t i = 0; i < count; ++i) {
    switch (spread) {
      case Spread::kAllSame:
        indices[i] = hot[0];
        break;
      case Spread::kMostlySame:
        indices[i] = random.one_in(10) ? random.below(bound) : hot[0];
        break;
      case Spread::kFewHot:
        indices[i] = random.pick(hot);
        break;
      case Spread::kAscending:
        indices[i] = i * bound / count;
        break;
      case Spread::kConsecutive:
      case Spread::kShuffled:
        indices[i] = (hot[0] + i) % bound;
        break;
      case Spread::kEnds:
        indices[i] = random.one_in(2) ? 0 : bound - 1;
        break;
      default:
        indices[i] = random.below(bound);
    }
  }
  if (spread == Spread::kShuffled) random.shuffle(indices);
  return indices;
}

}  // namespace

Tensor random_indices(Random& random, Type type, const Dims& shape, const Dims& bounds, Spread spread) {
  Tensor indices(type, shape);
  const int64_t depth = std::ssize(bounds);
  const int64_t negative_quarters = type.kind == Kind::kSigned ? random.pick({0, 0, 2, 4}) : 0;
  const int64_t value_bits = std::min(62, 8 * type.width - (type.kind == Kind::kSigned ? 1 : 0));
  for (int64_t axis = 0; axis < depth; ++axis) {
    if (bounds[axis] == 0) continue;
    int64_t position = axis;
    for (int64_t index : spread_indices(random, indices.size() / depth, bounds[axis], spread)) {
      if (random.below(4) < negative_quarters) index -= bounds[axis];
      indices.set_bits(position, index % (int64_t{1} << value_bits));
      position += depth;
    }
  }
  return indices;
}

void spoil_indices(Random& random, Tensor& indices, const Dims& bounds) {
  const Type type = indices.type();
  for (int64_t left = indices.size() == 0 ? 0 : random.pick({1, 1, 2, 3}); left > 0; --left) {
    const int64_t position = random.one_in(4) ? indices.size() - 1 : random.below(indices.size());
    const uint64_t bound = bounds[position % bounds.size()];
    // Also values that are in range once narrowed, or once read with the other signedness.
    indices.set_bits(position,
                     random.pick<uint64_t>({bound, bound, ~bound, sign_bit(type), sign_bit(type) - 1,
                                            type.kind == Kind::kSigned ? ~bound : all_bits(type),
                                            type.width == 8 ? uint64_t{1} << 32 : bound}));
  }
}

void pad_indices(Random& random, Tensor& indices) {
  const int64_t percent = random.pick({0, 1, 10, 10, 50, 50, 100});
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (random.below(100) < percent) indices.set_bits(i, all_bits(indices.type()));
  }
}

Tensor order_free_values(Random& random, Type type, const Dims& shape, oracle::Operation operation,
                         int64_t powers_of_two) {
  const bool multiplies = operation == oracle::Operation::kMultiply;
  std::vector<uint64_t> pool;
  for (const int value : multiplies ? std::vector{1, 1, -1} : std::vector{-3, -1, 0, 1, 1, 2, 5})
    pool.push_back(encode(type, value));
  Tensor values(type, shape);
  if (values.size() == 0) return values;
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, random.pick(pool));
  for (int64_t left = multiplies ? powers_of_two : 0; left > 0; --left) {
    const int64_t position = random.below(values.size());
    values.set_bits(position, encode(type, random.pick({2.0, 0.5, -2.0})));
  }
  const uint64_t infinity = infinity_bits(type);
  for (int64_t left = random.pick({0, 0, 1, 3}); left > 0; --left) {
    const int64_t position = random.below(values.size());
    values.set_bits(position,
                    random.pick({infinity, infinity | sign_bit(type), infinity + 1, all_bits(type)}));
  }
  return values;
}

Tensor rounding_values(Random& random, Type type, const Dims& shape) {
  const uint64_t one = encode(type, 1);
  const int64_t reach = int64_t{1} << (type.fraction_bits - 5);
  Tensor values(type, shape);
  for (int64_t i = 0; i < values.size(); ++i) values.set_bits(i, one + random.between(-2 * reach, reach));
  return values;
}

}  // namespace conformance
