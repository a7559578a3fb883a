#pragma once

#include "helpers/cpu/loop/copy_rectangle.h"
#include "tadpole/shape.h"

namespace tadpole::cpu {

/// Steps are in bytes.
struct BoxAxis {
  int64_t length;
  int64_t to_step;
  int64_t from_step;
};

/// Some axes of two arrays, outermost first.
using Box = detail::InlineVector<BoxAxis, kMaxRank>;

/// Copies a box that fits in the cache, and is not empty, as few rectangles. It costs far less to set up than
/// a LoopPlan.
void copy_box(kernels::CopyRectangle copy, std::byte* to, std::byte* from, const Box& box);

}  // namespace tadpole::cpu
