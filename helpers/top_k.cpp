#include "helpers/top_k.h"

#include "helpers/rank_rows.h"

namespace tadpole::helpers {

void top_k(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
           const NDArray& indices) {
  rank_rows(x, {axis, largest ? Ranking::kLargest : Ranking::kSmallest, sorted}, &values, &indices);
}

}  // namespace tadpole::helpers
