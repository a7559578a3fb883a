#pragma once

#include "helpers/cpu/order/row_grid.h"
#include "helpers/cpu/order/threshold_top_k.h"
#include "helpers/cpu/order/winners.h"

namespace tadpole::cpu {

/// Runs a ThresholdTopK on each row of a batch. Strided rows are packed first, several together if they
/// share cache lines.
class ThresholdBatch {
 public:
  ThresholdBatch(const TopKPass& pass, const RowGrid& grid, int64_t length);

  int64_t rows() const { return rows_; }
  int64_t scratch_bytes() const { return together_ * (state_bytes_ + pack_pitch_) + plan_.work_bytes(); }

  void run(const RowBatch& batch, std::byte* scratch) const;

 private:
  void run_single_best(const RowBatch& batch) const;
  void run_packed(const RowBatch& batch, std::byte* states, std::byte* work) const;

  const TopKPass& pass_;
  int64_t width_;
  bool packs_;
  int64_t together_;
  int64_t rows_;
  int64_t chunk_;
  int64_t pack_pitch_;
  ThresholdPlan plan_;
  int64_t state_bytes_;
  kernels::CopyRectangle copy_;
  WinnerWriter<int64_t> write_;
};

}  // namespace tadpole::cpu
