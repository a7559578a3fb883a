#pragma once

#include "helpers/kernels/keys.h"
#include "helpers/kernels/podium.h"
#include "helpers/rank/row_grid.h"

namespace tadpole::helpers::rank {

/// For small k, where rows are short or memory runs across them: each row has a vector lane.
class PodiumRanker {
 public:
  static bool suits(const Pass& pass, const RowGrid& grid, int64_t length);

  PodiumRanker(const Pass& pass, const RowGrid& grid, int64_t length);

  int64_t rows() const { return rows_; }
  int64_t scratch_bytes() const {
    return 2 * table_bytes_ + chunk_ * rows_ * rule_.width + kernels::kKeyPaddingBytes;
  }

  void rank(const Batch& batch, std::byte* scratch) const;

 private:
  /// One line of keys for each position.
  void make_keys(std::byte* keys, Plane x, int64_t rows, int64_t count) const;

  const Pass& pass_;
  KeyRule rule_;
  kernels::KeyMaker maker_;
  kernels::PodiumKernels kernels_;
  kernels::CopyRectangle copy_;
  int64_t places_;
  int64_t rows_ = 0;
  int64_t pitch_ = 0;
  int64_t chunk_ = 0;
  int64_t table_bytes_ = 0;
};

}  // namespace tadpole::helpers::rank
