#pragma once

#include "array/loop_plan.h"
#include "array/tad.h"
#include "helpers/cpu/index/scatter/scatter_rows.h"

namespace tadpole::cpu {

/// A scatter's loops over the axes that are not indexed, cut into tiles. No two tiles share an element of
/// the target, so each takes all the indices by itself.
class SliceLoop {
 public:
  /// Axes [first, last) of `target` are indexed; in `updates` they are the single axis `first`.
  SliceLoop(const NDArray& target, int first, int last, const NDArray& updates)
      : to_(target.bytes()),
        from_(updates.bytes()),
        from_step_(updates.strides()[first] * updates.item_size()),
        plan_(plan_off_axis(target, first, last, updates)) {
    for (int axis = first; axis < last; ++axis) {
      reach_ += std::abs(target.strides()[axis]) * (target.shape()[axis] - 1) * target.item_size();
    }
    has_cols_ = plan_.cols().stride[0] < std::max(reach_, 2 * target.item_size());
  }

  /// The bytes from the lowest place that can be picked to the highest.
  int64_t reach() const { return reach_; }

  /// The lengths of the kernel's loops inside and outside the indices.
  int64_t cols() const { return has_cols_ ? plan_.cols().length : 1; }
  int64_t repeats() const { return has_cols_ ? plan_.rows().length : plan_.cols().length; }

  TileShape tile_shape(int64_t repeats, int64_t cols) const {
    return has_cols_ ? TileShape{repeats, cols} : TileShape{1, repeats};
  }
  int64_t tile_count(TileShape shape) const { return plan_.tile_count(shape); }

  /// Calls visit(RowScatter) for tiles [begin, end). The job has no offsets yet, and starts at update 0.
  template <typename Visit>
  void for_each_tile(TileShape shape, int64_t begin, int64_t end, Visit&& visit) const {
    const LoopAxis& repeated = has_cols_ ? plan_.rows() : plan_.cols();
    plan_.for_each_tile(shape, begin, end, [&](const Tile& tile) {
      visit(kernels::RowScatter{.to = to_ + tile.offset[0],
                                .from = from_ + tile.offset[1],
                                .from_step = from_step_,
                                .exceeds_cache = reach_ > kernels::kCachedBytes,
                                .cols = has_cols_ ? tile.cols : 1,
                                .to_col_step = plan_.cols().stride[0],
                                .from_col_step = plan_.cols().stride[1],
                                .repeats = has_cols_ ? tile.rows : tile.cols,
                                .to_repeat_step = repeated.stride[0],
                                .from_repeat_step = repeated.stride[1]});
    });
  }

 private:
  static LoopPlan plan_off_axis(const NDArray& target, int first, int last, const NDArray& updates) {
    const TadPack to(target, ~axis_range(first, last));
    const TadPack from(updates, ~axis_range(first, first + 1));
    return {{&to.first(), &from.first()}, LoopOrder::kFastest};
  }

  std::byte* to_;
  const std::byte* from_;
  int64_t from_step_;
  LoopPlan plan_;
  int64_t reach_ = 0;
  bool has_cols_;  ///< Whether the innermost loop stays closer in the target than the indices do.
};

}  // namespace tadpole::cpu
