#include "helpers/cpu/window/box_copy.h"

#include <algorithm>
#include <span>

namespace tadpole::cpu {
namespace {

void copy_axes(kernels::CopyRectangle copy, std::byte* to, std::byte* from, std::span<const BoxAxis> axes) {
  const BoxAxis& cols = axes.back();
  const BoxAxis outer = axes.size() > 1 ? axes[0] : BoxAxis{1, 0, 0};
  if (axes.size() <= 2) {
    return copy({to, outer.to_step, cols.to_step}, {from, outer.from_step, cols.from_step}, outer.length,
                cols.length, false);
  }
  for (int64_t i = 0; i < outer.length; ++i) {
    copy_axes(copy, to + i * outer.to_step, from + i * outer.from_step, axes.subspan(1));
  }
}

}  // namespace

void copy_box(kernels::CopyRectangle copy, std::byte* to, std::byte* from, const Box& box) {
  Box merged;
  for (BoxAxis axis : box) {
    if (axis.length == 1) continue;
    if (axis.to_step < 0) {
      to += (axis.length - 1) * axis.to_step;
      from += (axis.length - 1) * axis.from_step;
      axis = {axis.length, -axis.to_step, -axis.from_step};
    }
    if (!merged.empty() && merged.back().to_step == axis.length * axis.to_step &&
        merged.back().from_step == axis.length * axis.from_step) {
      axis.length *= merged.back().length;
      merged.pop_back();
    }
    merged.push_back(axis);
  }
  if (merged.empty()) merged.push_back({1, 0, 0});
  if (merged.size() > 2) {
    // The longest outer axis makes the rows.
    BoxAxis* const cols = &merged.back();
    std::swap(cols[-1], *std::ranges::max_element(merged.begin(), cols, {}, &BoxAxis::length));
  }
  copy_axes(copy, to, from, merged);
}

}  // namespace tadpole::cpu
