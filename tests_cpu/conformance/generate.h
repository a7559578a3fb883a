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

/// A shape that broadcasts to `shape`.
Dims random_broadcast_source(Random& random, const Dims& shape);

/// A length within a few elements of one where a kernel is likely to change blocks.
int64_t length_near_a_block(Random& random);

/// `axis`, or the negative number that means the same.
int64_t spell_axis(Random& random, int64_t axis, int64_t rank);

/// A type that promotes with `type`.
Type random_partner(Random& random, Type type);

Density random_density(Random& random);

/// Any bit patterns, rich in NaN payloads, zeros, infinities, subnormals, extremes and rounding ties.
Tensor random_values(Random& random, Type type, const Dims& shape);

/// The true elements are not just 1, and the false ones include -0.0.
Tensor random_mask(Random& random, Type type, const Dims& shape, Density density);

/// Gives the values a layout. Where that has a zero stride, the values are made to repeat.
Input lay_out(Random& random, Tensor values, Order order);
Input lay_out(Random& random, Tensor values);

}  // namespace conformance
