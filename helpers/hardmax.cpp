#include "helpers/hardmax.h"

#include "array/shape_math.h"
#include "helpers/common/scalar_bits.h"
#include "helpers/dispatch.h"
#include "runtime/scratch_array.h"

namespace tadpole::helpers {

void hardmax(const NDArray& x, int axis, bool all_ties, const NDArray& one, const NDArray& out) {
  if (out.size() == 0) return;
  if (x.shape()[axis] == 1 && !all_ties) return fill(scalar_bits(one), out);
  const Shape rows = splice(x.shape(), axis, axis + 1, {1});
  const ScratchArray positions(DataType::kInt64, rows, x.device());
  if (all_ties) {
    const ScratchArray maxima(x.dtype(), rows, x.device());
    top_k(x, axis, true, true, maxima.array(), positions.array());
    return mark_ties(x, maxima.array(), one, out);
  }
  arg_extreme(x, axis, SortOrder::kLargest, false, positions.array());
  uint64_t zero = 0;
  onehot(positions.array(), axis, one, NDArray::wrap(&zero, x.dtype(), {}), false, out,
         x.size() * x.item_size());
}

}  // namespace tadpole::helpers
