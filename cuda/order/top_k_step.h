// One step of top_k or arg_extreme, and the methods that can run it.
#pragma once

#include <optional>

#include "cuda/order/top_k_plan.h"
#include "helpers/common/sort_key.h"
#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// Finds the k best of each piece of each row. Rows lie along the last axis of every array, and none is
/// empty.
struct TopKStep {
  NDArray x;
  std::optional<NDArray> values;   ///< k for each piece.
  std::optional<NDArray> indices;  ///< The winners' labels.
  SortOrder order;
  int64_t k;
  bool sorted = true;     ///< Best first, or else in index order.
  bool last_tie = false;  ///< Of equal elements the higher index wins. Only for k = 1.

  /// Contiguous int64 of x's shape. Without them, a label is row * labels_per_row + position.
  std::optional<NDArray> labels = std::nullopt;
  int64_t labels_per_row = 0;

  int64_t length() const { return x.shape()[x.rank() - 1]; }
  int64_t rows() const { return x.size() / length(); }
};

void find_best(const TopKStep& step, const TopKPlan& plan);
void top_k_in_rounds(const TopKStep& step, const TopKPlan& plan);
void top_k_by_radix(const TopKStep& step, const TopKPlan& plan);
void top_k_by_sorting(const TopKStep& step);

}  // namespace tadpole::cuda
