// Valid calls of slice, strided_slice, pad, reshape, permute and identity.
#include <algorithm>
#include <numeric>
#include <utility>

#include "conformance/axes.h"
#include "conformance/case.h"
#include "conformance/generate.h"
#include "conformance/numbers.h"
#include "conformance/oracles/window_oracle.h"

namespace conformance {
namespace {

using oracle::PadMode;
using oracle::Subscript;

Case call_on(Random& random, const char* op, const Dims& shape, Type type) {
  return {op, {lay_out(random, random_values(random, type, shape))}};
}

/// As inputs, or after the other integer arguments.
void pass_lists(Random& random, Case& test, const std::vector<Dims>& lists) {
  const bool as_inputs = random.one_in(2);
  if (as_inputs) test.iargs = without_defaults(random, test.iargs, Dims(test.iargs.size(), 0));
  for (const Dims& list : lists) {
    if (as_inputs) {
      test.shape_inputs.push_back(test.inputs.size());
      test.inputs.push_back(integer_input(random, {std::ssize(list)}, list));
    } else {
      test.iargs = joined(test.iargs, list);
    }
  }
}

/// Takes at most `most_cut` from each end of each axis.
Case slice_case(Random& random, const Dims& shape, Type type, int64_t most_cut) {
  Case test = call_on(random, "slice", shape, type);
  Dims begins;
  Dims sizes;
  std::vector<Subscript> items;
  for (const int64_t length : shape) {
    const auto cut = [&](int64_t room) {
      return random.one_in(2) ? 0
                              : random.between(0, std::min(most_cut, random.one_in(30) ? room : room / 2));
    };
    const int64_t begin = cut(length);
    const int64_t end = length - cut(length - begin);
    begins.push_back(begin);
    sizes.push_back(end == length && random.one_in(2) ? -1 : end - begin);
    items.push_back({Subscript::Kind::kRange, begin, end});
  }
  pass_lists(random, test, {begins, sizes});
  test.outputs = {oracle::subscript(test.inputs[0].values, items)};
  return test;
}

Case strided_slice_case(Random& random, const Dims& shape, Type type, const std::vector<Subscript>& items) {
  using Kind = Subscript::Kind;
  Case test = call_on(random, "strided_slice", shape, type);
  test.iargs = Dims(5, 0);
  std::vector<Dims> lists(3);
  for (size_t i = 0; i < items.size(); ++i) {
    const Subscript& item = items[i];
    const bool is_range = item.kind == Kind::kRange;
    const std::array flags{is_range && !item.begin, item.kind == Kind::kEllipsis, is_range && !item.end,
                           item.kind == Kind::kNewAxis, item.kind == Kind::kIndex};
    for (size_t mask = 0; mask < flags.size(); ++mask) test.iargs[mask] |= int64_t{flags.at(mask)} << i;
    // What a mask hides must not matter.
    lists[0].push_back(item.begin.value_or(random.between(-9, 9)));
    lists[1].push_back(item.end.value_or(random.between(-9, 9)));
    lists[2].push_back(item.step);
  }
  pass_lists(random, test, lists);
  test.outputs = {oracle::subscript(test.inputs[0].values, items)};
  return test;
}

/// Mostly one that keeps some elements.
Subscript random_item(Random& random, int64_t length) {
  if (length > 0 && random.one_in(6)) return {Subscript::Kind::kIndex, random.between(-length, length - 1)};
  const auto bound = [&](bool is_low) -> std::optional<int64_t> {
    if (random.one_in(3)) return std::nullopt;
    if (random.one_in(8))
      return is_low ? random.pick({-length - 1, INT64_MIN}) : random.pick({length, INT64_MAX});
    if (random.one_in(8) || length < 3)
      return random.one_in(4) ? std::optional(random.between(-length - 2, length + 2)) : std::nullopt;
    const int64_t place = is_low ? random.below(length / 2) : random.between(length / 2, length - 1);
    return random.one_in(2) ? place : place - length;
  };
  const auto step =
      random.pick<int64_t>({1, 1, 1, -1, -1, 2, -2, 3, random.pick<int64_t>({-5, 7, INT64_MAX, INT64_MIN})});
  return {Subscript::Kind::kRange, bound(step > 0), bound(step < 0), step};
}

Case strided_slice_any(Random& random, int64_t /*index*/) {
  const Dims shape = random_shape(random);
  const int64_t rank = std::ssize(shape);
  const int64_t leading = random.one_in(2) ? rank : random.between(0, rank);
  std::vector<Subscript> items;
  for (int64_t axis = 0; axis < leading; ++axis) items.push_back(random_item(random, shape[axis]));
  if (random.one_in(3)) {
    items.push_back({Subscript::Kind::kEllipsis});
    for (int64_t axis = random.between(leading, rank); axis < rank; ++axis)
      items.push_back(random_item(random, shape[axis]));
  }
  for (int64_t left = std::min<int64_t>(32 - rank, random.pick({0, 0, 1, 3})); left > 0; --left)
    items.insert(items.begin() + random.between(0, std::ssize(items)), {Subscript::Kind::kNewAxis});
  return strided_slice_case(random, shape, random.pick(kAllTypes), items);
}

Case pad_case(Random& random, const Dims& shape, Type type, const Dims& amounts, PadMode mode) {
  Case test = call_on(random, "pad", shape, type);
  test.inputs.push_back(integer_input(random, {std::ssize(shape), 2}, amounts));
  test.shape_inputs = {1};
  test.iargs = without_defaults<int64_t>(random, {static_cast<int64_t>(mode)}, {0});
  Tensor value(type, {});
  if (random.one_in(2)) {
    value = fitting_value(random, kFloat64, type);
    test.targs = {static_cast<double>(decode(kFloat64, value.bits(0)))};
  }
  if (random.one_in(2)) {
    value = random.one_in(3) ? fitting_value(random, random.pick(kAllTypes), type)
                             : random_values(random, type, one_element_shape(random));
    test.inputs.push_back(lay_out(random, value));
  }
  test.outputs = {oracle::pad(test.inputs[0].values, amounts, mode, convert(value, type))};
  test.in_place = test.outputs[0].shape() == shape;
  return test;
}

PadMode mode_at(int64_t index) {
  return static_cast<PadMode>(index % 5);
}

Case pad_any(Random& random, int64_t index) {
  const Dims shape = random_shape(random);
  const PadMode mode = mode_at(index);
  Dims amounts(2 * shape.size(), 0);
  for (int64_t left = shape.empty() ? 0 : random.between(0, 3), size = element_count(shape);
       left > 0 && size < 4000; --left) {
    const int64_t axis = random.below(std::ssize(shape));
    const int64_t length = shape[axis];
    const int64_t least_kept = mode == PadMode::kConstant ? 0 : 1;
    if (length < least_kept) continue;
    int64_t kept = length;
    for (const int64_t side : {0, 1}) {
      const int64_t amount = random.one_in(5)
                                 ? -random.between(0, kept - least_kept)
                                 : random.pick<int64_t>({0, 1, 2, length, random.between(0, 3 * length + 2)});
      kept += std::min<int64_t>(amount, 0);
      amounts[2 * axis + side] = amount;
    }
    size = size / std::max<int64_t>(length, 1) * (length + amounts[2 * axis] + amounts[2 * axis + 1]);
  }
  return pad_case(random, shape, random.pick(kAllTypes), amounts, mode);
}

/// One axis is cropped past its other end, and padded there by at least the excess.
Case pad_long_crop(Random& random, int64_t index) {
  const Dims shape{random.between(0, 5), random.between(0, 70)};
  Dims amounts{random.below(3), random.below(3), random.below(3), random.below(3)};
  const int64_t excess = random.between(1, 4);
  amounts[index % 4] = -shape[index % 4 / 2] - excess;
  amounts[(index % 4) ^ 1] += excess;
  return pad_case(random, shape, random.pick(kAllTypes), amounts, PadMode::kConstant);
}

Case pad_every_width(Random& random, int64_t index) {
  const int64_t width = 1 + index / 20;
  const auto amount = [&] { return random.pick<int64_t>({0, 1, 3, width - 1, random.between(0, 140)}); };
  return pad_case(random, {random.between(1, 3), width}, kTypeOfEachWidth.at(index % 4),
                  {random.below(2), random.below(2), amount(), amount()}, mode_at(index));
}

/// Short rows that fill several tiles.
Case pad_tall(Random& random, int64_t index) {
  return pad_case(random, {random.between(1, 2), random.between(2000, 3000), random.between(1, 5)},
                  kTypeOfEachWidth.at(index % 4),
                  {random.below(2), 0, random.between(-2, 900), random.below(3), random.below(3), 1},
                  PadMode::kConstant);
}

/// Images with channels first and last, one long line, and a small x under wide padding.
Case pad_threaded(Random& random, int64_t index) {
  const Type type = random.pick(kTypeOfEachWidth);
  const int64_t scale = 8 / std::max(2, type.width);
  const PadMode mode = mode_at(index);
  switch (index % 4) {
    case 0:
      return pad_case(random, {scale, 3, 211, 223}, type, {0, 0, 1, 0, 3, 2, 3, 4}, mode);
    case 1:
      return pad_case(random, {scale, 211, 223, 3}, type, {0, 0, 2, -1, 1, 5, 0, 0}, mode);
    case 2:
      return pad_case(random, {scale * 100003}, type, {scale * 30011, 50021}, mode);
    default:
      return pad_case(random, {5, 7}, type, {scale * 150, scale * 160, 400, 501}, mode);
  }
}

Case permute_case(Random& random, const Dims& shape, Type type) {
  Case test = call_on(random, "permute", shape, type);
  Dims axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (!random.one_in(4)) {
    random.shuffle(axes);
    for (const int64_t axis : axes) test.iargs.push_back(spell_axis(random, axis, std::ssize(shape)));
  }
  test.outputs = {oracle::permute(test.inputs[0].values, axes)};
  test.in_place = test.outputs[0].shape() == shape;
  return test;
}

/// Deals the prime factors of the size out to new axes.
Case reshape_case(Random& random, const Dims& shape, Type type) {
  Case test = call_on(random, "reshape", shape, type);
  int64_t rest = element_count(shape);
  Dims target(random.one_in(20) ? 32 : random.between(rest == 1 ? 0 : 1, 4), 1);
  if (rest == 0) target[0] = 0;
  for (int64_t factor = 2; rest > 1; ++factor) {
    for (; rest % factor == 0; rest /= factor) target[random.below(std::ssize(target))] *= factor;
  }
  Dims given = target;
  if (!target.empty() && random.one_in(2)) given[rest == 0 ? 0 : random.below(std::ssize(target))] = -1;
  pass_lists(random, test, {given});
  test.outputs = {test.inputs[0].values.reshaped(target)};
  return test;
}

Case view_case(Random& random, int64_t index, const Dims& shape) {
  const Type type = random.pick(kAllTypes);
  if (index % 3 == 0) return permute_case(random, shape, type);
  if (index % 3 == 1) return reshape_case(random, shape, type);
  Case test = call_on(random, "identity", shape, type);
  test.outputs = {test.inputs[0].values};
  test.in_place = true;
  return test;
}

Case slice_threaded(Random& random, int64_t index) {
  const Type type = kTypeOfEachWidth.at(index % 4);
  const Dims shape{24 / std::max(2, type.width), 301, 307};
  if (index < 2) return slice_case(random, shape, type, 1);
  const auto every = [](int64_t step) { return Subscript{Subscript::Kind::kRange, {}, {}, step}; };
  return strided_slice_case(random, shape, type,
                            {every(1), every(random.pick({1, -1})), every(random.pick({2, -1, -2}))});
}

/// Many short rows, or single elements, a few bytes apart in either direction.
Case slice_close_rows(Random& random, int64_t index) {
  const Type type = kTypeOfEachWidth.at(index % 4);
  const auto stepping = [&](std::initializer_list<int64_t> steps) {
    const int64_t step = random.pick(steps);
    return Subscript{Subscript::Kind::kRange,
                     random.one_in(3) ? std::optional(step > 0 ? 1 : -2) : std::nullopt,
                     {},
                     step};
  };
  if (index % 5 == 0) {
    return strided_slice_case(random, {random.between(1, 2), random.between(300, 700)}, type,
                              {{Subscript::Kind::kEllipsis}, stepping({-8, -3, -2, -1, 2, 3, 4, 5, 8})});
  }
  const Dims shape{random.between(64, 200), random.between(1, 18 / type.width)};
  return strided_slice_case(random, shape, type,
                            {stepping({1, 1, -1, -1, 2, -2}), stepping({1, 1, -1, -1, 2, -3})});
}

/// Sides of a power of two take another loop, and so do columns that are reversed or have gaps.
Case transposed_matrix(Random& random, int64_t index) {
  const Type type = kTypeOfEachWidth.at(index % 4);
  Dims shape{random.pick<int64_t>({1024 / type.width, random.between(60, 300)}),
             random.pick({random.between(2, 9), random.between(4, 150), random.between(128, 150)})};
  random.shuffle(shape);
  const Order order = index % 8 < 4 ? Order::kC : random.pick({Order::kReversed, Order::kStepped});
  Case test{"permute", {lay_out(random, random_values(random, type, shape), order)}};
  test.outputs = {oracle::permute(test.inputs[0].values, {1, 0})};
  return test;
}

Case streaming(Random& random, int64_t /*index*/) {
  return pad_case(random, {1301, 2003}, kInt64, {3, 2, 5, 1}, PadMode::kReflect);
}

std::vector<Suite> suites() {
  return {
      {"slice", 600, Scale::kSmall,
       [](Random& random, int64_t /*index*/) {
         const Type type = random.pick(kAllTypes);
         return slice_case(random, random_shape(random), type, INT64_MAX);
       }},
      {"strided_slice", 1500, Scale::kSmall, strided_slice_any},
      {"slice_close_rows", 600, Scale::kSmall, slice_close_rows},
      {"slice_threaded", 6, Scale::kThreaded, slice_threaded},
      {"pad", 1500, Scale::kSmall, pad_any},
      {"pad_long_crop", 100, Scale::kSmall, pad_long_crop},
      {"pad_every_width", int64_t{20} * 70, Scale::kSmall, pad_every_width},
      {"pad_tall", 16, Scale::kSmall, pad_tall},
      {"pad_threaded", 20, Scale::kThreaded, pad_threaded},
      {"pad_streaming", 1, Scale::kStreaming, streaming},
      {"views", 900, Scale::kSmall,
       [](Random& random, int64_t index) { return view_case(random, index, random_shape(random)); }},
      {"views_square", 60, Scale::kSmall,
       [](Random& random, int64_t index) {
         return permute_case(random, {index + 2, index + 2}, random.pick(kAllTypes));
       }},
      {"views_transposed", 160, Scale::kSmall, transposed_matrix},
      {"views_threaded", 6, Scale::kThreaded,
       [](Random& random, int64_t index) {
         return view_case(random, index, {5, 301, 307});
       }},
  };
}

const Registration registration("window", suites);

}  // namespace
}  // namespace conformance
