// Random shapes, values and inputs, for every op family's cases.
#pragma once

#include <array>
#include <cstdint>

#include "conformance/case.h"

namespace conformance {

enum class Density : uint8_t { kNone, kSparse, kHalf, kRuns, kNearlyFull, kFull };

inline constexpr std::array kTypeOfEachWidth{kUInt8, kBFloat16, kFloat32, kInt64};

/// A thousand elements at most: mostly of low rank, but also of rank 0 to 32, and with empty axes.
Dims random_shape(Random& random);

/// The same, of rank 1 or more.
Dims random_shape_with_an_axis(Random& random);

/// Mostly the longest axis, since most axes of a random shape are short.
int64_t random_axis(Random& random, const Dims& shape);

/// A shape that broadcasts to `shape`.
Dims random_broadcast_source(Random& random, const Dims& shape);

/// A length within a few elements of one where a kernel is likely to change blocks.
int64_t length_near_a_block(Random& random);

/// `axis`, or the negative number that means the same.
int64_t spell_axis(Random& random, int64_t axis, int64_t rank);

/// A type that promotes with `type`.
Type random_partner(Random& random, Type type);

/// Mostly bool or uint8, but also any other integer type.
Type random_mask_type(Random& random);

Density random_density(Random& random);

/// Any bit patterns, rich in NaN payloads, zeros, infinities, subnormals, extremes and rounding ties.
Tensor random_values(Random& random, Type type, const Dims& shape);

/// The true elements are not just 1, and the false ones include -0.0.
Tensor random_mask(Random& random, Type type, const Dims& shape, Density density);

/// Gives the values a layout. Where that has a zero stride, the values are made to repeat.
Input lay_out(Random& random, Tensor values, Order order);
Input lay_out(Random& random, Tensor values);

/// In any layout without a zero stride, so the values stay as they are.
Input lay_out_unchanged(Random& random, Tensor values);

/// Values that the type cannot hold wrap.
Tensor integers(Type type, const Dims& shape, const Dims& values);

/// In any integer type that holds them, and any layout.
Input integer_input(Random& random, const Dims& shape, const Dims& values);

/// One element, at rank 0, 1 or 2.
Dims one_element_shape(Random& random);

/// One element of type `from` that `type` holds too, or rounds if it is a float type.
Tensor fitting_value(Random& random, Type from, Type type);

/// Leaves out some of the last arguments that equal their defaults.
template <typename T>
std::vector<T> without_defaults(Random& random, std::vector<T> values, const std::vector<T>& defaults) {
  while (!values.empty() && values.back() == defaults.at(values.size() - 1) && !random.one_in(4))
    values.pop_back();
  return values;
}

}  // namespace conformance
