// The loop under top_k, argmax, argmin and hardmax: the k best elements of each row along one axis.
#pragma once

#include "helpers/common/rank_key.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

struct RowRanking {
  int axis;
  Ranking ranking;
  bool sorted = true;     ///< Best first, or else in index order.
  bool last_tie = false;  ///< Of equal elements the higher index wins. Only for k = 1.
};

/// The outputs have x's shape, but k along the axis. Either may be null.
void rank_rows(const NDArray& x, const RowRanking& how, const NDArray* values, const NDArray* indices);

}  // namespace tadpole::cpu
