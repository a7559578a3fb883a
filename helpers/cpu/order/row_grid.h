#pragma once

#include <cstdlib>

#include "helpers/cpu/order/pass.h"

namespace tadpole::cpu {

/// The loops over the first element of each row, in batches along one of them.
class RowGrid {
 public:
  explicit RowGrid(const TopKPass& pass);

  const LoopAxis& batched_axis() const { return along_rows_ ? plan_.rows() : plan_.cols(); }
  int64_t axis_step() const { return axis_steps_[kX]; }

  /// Whether memory runs across the rows rather than along them.
  bool is_across() const {
    return batched_axis().length > 1 && std::abs(batched_axis().stride[kX]) < std::abs(axis_step());
  }

  int64_t batch_count(int64_t rows) const { return plan_.tile_count(tile_of(rows)); }

  template <typename Visit>
  void for_each_batch(int64_t rows, int64_t begin, int64_t end, Visit&& visit) const {
    plan_.for_each_tile(tile_of(rows), begin, end, [&](const Tile& tile) {
      const auto plane = [&](size_t n) {
        if (arrays_[n] == nullptr) return Plane{};
        return Plane{arrays_[n]->bytes() + tile.offset[n], batched_axis().stride[n], axis_steps_[n]};
      };
      RowBatch batch{{plane(0), plane(1), plane(2), plane(3)}, tile.rows * tile.cols, 0, 0};
      visit(batch);
    });
  }

 private:
  LoopPlan plan_for(int axis) const;
  TileShape tile_of(int64_t rows) const { return along_rows_ ? TileShape{rows, 1} : TileShape{1, rows}; }

  std::array<const NDArray*, kMaxLoopOperands> arrays_;
  LoopPlan plan_;
  OperandBytes axis_steps_{};
  bool along_rows_ = false;
};

}  // namespace tadpole::cpu
