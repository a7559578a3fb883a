// One step of a ranking, and the methods that can run it.
#pragma once

#include <optional>

#include "cuda/order/rank_plan.h"
#include "helpers/common/rank_key.h"
#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// Finds the k best of each piece of each row. Rows lie along the last axis of every array, and none is
/// empty.
struct RankStep {
  NDArray x;
  std::optional<NDArray> values;  ///< k for each piece.
  NDArray indices;                ///< The winners' labels.
  Ranking ranking;
  int64_t k;
  bool sorted = true;     ///< Best first, or else in index order.
  bool last_tie = false;  ///< Of equal elements the higher index wins. Only for k = 1.

  /// Contiguous int64 of x's shape. Without them, a label is row * labels_per_row + position.
  std::optional<NDArray> labels = std::nullopt;
  int64_t labels_per_row = 0;

  int64_t length() const { return x.shape()[x.rank() - 1]; }
  int64_t rows() const { return x.size() / length(); }
};

void rank_best(const RankStep& step, const RankPlan& plan);
void rank_in_rounds(const RankStep& step, const RankPlan& plan);
void rank_by_radix(const RankStep& step, const RankPlan& plan);
void rank_by_sorting(const RankStep& step);

}  // namespace tadpole::cuda
