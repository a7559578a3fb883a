// The loop under top_k, argmax, argmin and hardmax: the k best elements of each row along one axis.
#pragma once

#include "helpers/common/sort_key.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

struct RowOrder {
  int axis;
  SortOrder order;
  bool sorted = true;     ///< Best first, or else in index order.
  bool last_tie = false;  ///< Of equal elements the higher index wins. Only for k = 1.
};

/// The outputs have x's shape, but k along the axis. Either may be null.
void top_k_rows(const NDArray& x, const RowOrder& how, const NDArray* values, const NDArray* indices);

}  // namespace tadpole::cpu
