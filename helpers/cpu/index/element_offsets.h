// The indices of gather_elements and scatter_elements, a tile at a time.
#pragma once

#include <span>

#include "helpers/cpu/index/offset_kernels.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::cpu {

/// Whether the columns of a plan all pick from one contiguous row, which starts at operand `starts`, and are
/// enough for a loop of their own. Other plans go through offsets.
inline bool indexes_within_rows(const LoopPlan& plan, size_t starts, const kernels::IndexRule& rule,
                                int64_t width) {
  return plan.cols().stride[starts] == 0 && rule.step == width && plan.cols().length >= 4;
}

/// Whether a tile's elements are all `plane.col_step` apart, in C order.
inline bool is_one_run(const Plane& plane, const Tile& tile) {
  return tile.rows == 1 || plane.row_step == tile.cols * plane.col_step;
}

/// One thread's buffers for the tiles of one plan. Each result lasts until the next.
class ElementOffsets {
 public:
  static constexpr int64_t kTileElements = 1024;

  ElementOffsets(DataType index_type, const kernels::IndexRule& rule)
      : rule_(rule), index_width_(size_of(index_type)), copier_(index_type, DataType::kInt64) {}

  /// The indices as packed int64, not yet checked.
  Plane pack(const Plane& indices, const Tile& tile);

  /// In C order, the bytes from `starts.data` to each picked element. If there is a `stand_in`, an index
  /// outside 0 to n - 1 picks that. Otherwise a bad index throws BadIndex.
  std::span<const int64_t> operator()(const Plane& indices, const Plane& starts, const Tile& tile,
                                      const void* stand_in);

 private:
  void list_starts(const Plane& starts, const Tile& tile);

  alignas(64) int64_t starts_[kTileElements];
  alignas(64) int64_t offsets_[kTileElements];
  TileShape listed_{};
  kernels::IndexRule rule_;
  int64_t index_width_;
  RectangleCopier copier_;
};

}  // namespace tadpole::cpu
