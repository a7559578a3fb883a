// What the back ends share of non-maximum suppression.
#pragma once

#include <cstdint>

namespace tadpole {

struct Suppression {
  int64_t max_output;
  double iou_threshold;
  double score_threshold;
  bool center_boxes;
};

}  // namespace tadpole
