#include "helpers/hardmax.h"

#include "array/allocation.h"
#include "array/shape_math.h"
#include "cuda/backend.h"
#include "helpers/elementwise.h"
#include "helpers/kernels/keys.h"
#include "helpers/onehot.h"
#include "helpers/rank_rows.h"

namespace tadpole::helpers {

void hardmax(const NDArray& x, int axis, bool all_ties, const NDArray& one, const NDArray& out) {
  if (on_cuda(out)) return cuda_helpers()->hardmax(x, axis, all_ties, one, out);
  if (out.size() == 0) return;
  const DataType type = x.dtype();
  const DataType best_type = all_ties ? type : DataType::kInt64;
  WorkerScratch scratch(1, std::min(x.size() / x.shape()[axis], INT64_MAX >> 4) * size_of(best_type));
  const NDArray best = NDArray::wrap(scratch.block(0), best_type, splice(x.shape(), axis, axis + 1, {1}));
  if (all_ties) {
    rank_rows(x, {axis, Ranking::kLargest}, &best, nullptr);
    return map_elements(kernels::mark_ties_kernel(type), out, {{x, type}, {best, type}, {one, type}});
  }
  rank_rows(x, {axis, Ranking::kLargest}, nullptr, &best);
  uint64_t zero = 0;
  onehot(best, axis, one, NDArray::wrap(&zero, type, {}), false, out, x.size() * x.item_size());
}

}  // namespace tadpole::helpers
