#pragma once

#include "array/loop_plan.h"
#include "helpers/cpu/loop/convert.h"
#include "helpers/cpu/loop/copy_rectangle.h"

namespace tadpole::cpu {

using kernels::Plane;

/// Where operand `index` of the plan, whose bytes() is `base`, has the tile.
inline Plane plane_of(const LoopPlan& plan, const Tile& tile, size_t index, std::byte* base) {
  return {base + tile.offset[index], plan.rows().stride[index], plan.cols().stride[index]};
}

/// Rows of `cols` elements with no gaps.
inline Plane packed_plane(std::byte* data, int64_t cols, int64_t width) {
  return {data, cols * width, width};
}

/// Copies rectangles between any two layouts, converting the type if it differs. It never allocates.
class RectangleCopier {
 public:
  RectangleCopier(DataType from, DataType to);

  /// The planes are disjoint, or the same elements.
  void operator()(Plane to, Plane from, int64_t rows, int64_t cols, bool stream = false) const {
    if (!converts_) return copy_to_(to, from, rows, cols, stream);
    convert(to, from, rows, cols, stream);
  }

  /// Packs elements [begin, end) of a plan's first operand, in the plan's order.
  void pack_range(std::byte* to, const LoopPlan& plan, std::byte* base, int64_t begin, int64_t end) const;

 private:
  void convert(Plane to, Plane from, int64_t rows, int64_t cols, bool stream) const;

  bool converts_;
  int64_t from_width_;
  int64_t to_width_;
  kernels::CopyRectangle copy_from_;
  kernels::CopyRectangle copy_to_;
  kernels::Converter converter_;
};

}  // namespace tadpole::cpu
