// What nearest hands to a back end, and the arithmetic that turns a pair's sums into its score.
//
// Integers against integers are summed in int64, but for l2 with scales. Other sums are in float32, in an
// order that follows from d alone. No score is -0, and one that is NaN is never chosen.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "helpers/common/mask_operand.h"

namespace tadpole {

enum class Metric : uint8_t { kDot, kCosine, kL2, kHamming };

struct SearchOptions {
  Metric metric = Metric::kDot;
  const MaskOperand* mask = nullptr;  ///< For [q, n], with a zero stride if the queries share it.
  const NDArray* scales = nullptr;    ///< float32 [n].
};

constexpr bool is_distance(Metric metric) {
  return metric == Metric::kL2 || metric == Metric::kHamming;
}

/// The score for dot, l2 and hamming. An integer sum is rounded once.
template <typename Sum>
constexpr float plain_score(Sum sum) {
  return static_cast<float>(sum) + 0.0F;
}

/// The score for dot with scales.
constexpr float scaled_score(double dot, float scale) {
  return plain_score(dot * static_cast<double>(scale));
}

/// In float32, l2 sums the squares of these, because lengths less twice the inner product would cancel for
/// near neighbours. The product is rounded first, so an item is at 0 from its own scaled copy.
constexpr float l2_difference(float query, float item, float scale) {
  return query - item * scale;
}

/// False if a float32 sum of squares may have overflowed, or lost terms to underflow. If either vector's is
/// unsafe, cosine sums that pair's inner product in float64, and so too the unsafe vector's squares.
constexpr bool is_safe_square_sum(float squares) {
  return squares >= 0x1p-80F && squares <= 0x1p120F;
}

/// What cosine multiplies an inner product by for one vector, from the sum of its unscaled squares.
constexpr double cosine_factor(double squares, float scale = 1) {
  // Only the sign of a scale counts, but one that is not finite makes the item NaN.
  const float sign = (scale > 0 ? 1.0F : scale < 0 ? -1.0F : 0.0F) + scale * 0.0F;
  return squares == 0 ? static_cast<double>(sign) * 0.0 : static_cast<double>(sign) / std::sqrt(squares);
}

constexpr float cosine_score(double dot, double query_factor, double item_factor) {
  const float score = plain_score(dot * query_factor * item_factor);
  // Rounding in the sums must not carry a cosine past 1. NaN fails both tests.
  return score > 1 ? 1.0F : score < -1 ? -1.0F : score;
}

}  // namespace tadpole
