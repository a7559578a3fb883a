#include "helpers/top_k.h"

#include "cuda/backend.h"
#include "helpers/rank_rows.h"

namespace tadpole::helpers {

void top_k(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
           const NDArray& indices) {
  if (on_cuda(values)) return cuda_helpers()->top_k(x, axis, sorted, largest, values, indices);
  rank_rows(x, {axis, largest ? Ranking::kLargest : Ranking::kSmallest, sorted}, &values, &indices);
}

}  // namespace tadpole::helpers
