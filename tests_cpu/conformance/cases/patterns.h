// Data that is hard to rank.
#pragma once

#include <cstdint>

#include "conformance/random.h"
#include "conformance/tensor.h"

namespace conformance {

enum class Pattern : uint8_t {
  kAnyBits,
  kScores,  ///< Spread evenly between the infinities, with no NaN.
  kAscending,
  kDescending,
  kConstant,
  kFewValued,
  kMostlyNan,  ///< Of both signs and many payloads. An integer type has its largest value instead.
  kRareNan,
  kZeros,       ///< Of both signs, and a few of their neighbours.
  kExtremes,    ///< One end of the type's range, which a kernel may use as padding, and a few other values.
  kNeighbours,  ///< Alike but for their last bits.
  kSawtooth,    ///< Misleads a sample taken at even steps.
  kSpikes,      ///< Constant but for a few elements, often the first or the last.
  kClustered,   ///< Neighbours and a few far values, so that no one scale tells them all apart.
};

inline constexpr int64_t kPatternCount = 14;

/// Each line along `axis` follows the pattern.
Tensor patterned_values(Random& random, Type type, const Dims& shape, int64_t axis, Pattern pattern);

}  // namespace conformance
