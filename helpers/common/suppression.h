// The arithmetic of non-maximum suppression, which every back end repeats bit for bit.
//
// The result for one batch and class is defined as follows.
// 1. The candidates are the boxes whose score is above score_threshold, so never NaN or -inf.
// 2. They are ranked by score, largest first, with ties to the lower box. The zeros tie.
// 3. In that order, each is kept unless it overlaps() one that was kept before, until max_output are kept.
// The rows of the result are in the order of batch, class and rank.
#pragma once

#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole {

/// The op has checked and rounded these.
struct Suppression {
  int64_t max_output;      ///< 0 or more.
  double iou_threshold;    ///< From 0 to 1, and exact in the suppression_type of the boxes.
  double score_threshold;  ///< Not NaN, and exact in the type of the scores.
  bool center_boxes;
};

/// The type that boxes or scores are widened to.
constexpr DataType suppression_type(DataType type) {
  return type == DataType::kFloat64 ? type : DataType::kFloat32;
}

template <typename Real>
struct BoxBounds {
  Real top;
  Real left;
  Real bottom;
  Real right;
  Real area;
};

/// From two opposite corners in either order, or from a centre and two sizes. A NaN reaches the area.
template <typename Real>
constexpr BoxBounds<Real> box_bounds(Real a, Real b, Real c, Real d, bool is_centered) {
  BoxBounds<Real> box{a < c ? a : c, b < d ? b : d, a < c ? c : a, b < d ? d : b, 0};
  if (is_centered) box = {a - c / 2, b - d / 2, a + c / 2, b + d / 2, 0};
  box.area = (box.bottom - box.top) * (box.right - box.left);
  return box;
}

/// Whether the intersection over union is above the threshold. It never is for a box that is empty, has a
/// negative size, or holds NaN.
template <typename Real>
constexpr bool overlaps(const BoxBounds<Real>& a, const BoxBounds<Real>& b, Real iou_threshold) {
  const Real height = (a.bottom < b.bottom ? a.bottom : b.bottom) - (a.top > b.top ? a.top : b.top);
  const Real width = (a.right < b.right ? a.right : b.right) - (a.left > b.left ? a.left : b.left);
  const Real shared = height * width;
  return height > 0 && width > 0 && shared / (a.area + b.area - shared) > iou_threshold;
}

}  // namespace tadpole
