// Forbidden elements become the worst value, and top_k runs as usual. They can then win only in a tie for
// last place, so only rows with such a winner are read again.
#include "helpers/masked_top_k.h"

#include <algorithm>

#include "array/overlap.h"
#include "array/shape_math.h"
#include "helpers/common/last_place.h"
#include "helpers/dispatch.h"
#include "runtime/scratch_array.h"

namespace tadpole::helpers {

void masked_top_k(const NDArray& x, const MaskOperand& mask, int axis, bool sorted, bool largest,
                  const NDArray& values, const NDArray& indices) {
  if (values.size() == 0) return;
  const LastPlace last(x.dtype(), largest);
  if (x.size() == 0) {
    fill(last.filler, values);
    return fill(UINT64_MAX, indices);
  }
  if (!mask.packed && mask.array.item_size() != 1) {
    const NDArray distinct = distinct_elements(mask.array);
    const ScratchArray bytes(DataType::kBool, distinct.shape(), x.device());
    copy(distinct, bytes.array());
    return masked_top_k(x, {bytes.array().broadcast_to(x.shape())}, axis, sorted, largest, values, indices);
  }

  const ScratchArray worst(x.dtype(), {}, x.device());
  const ScratchArray allowed(x.dtype(), x.shape(), x.device());
  fill(last.worst, worst.array());
  if (mask.packed) {
    where_bits(mask.array, mask.bit_offset, x, worst.array(), allowed.array());
  } else {
    where(distinct_elements(mask.array), x, worst.array(), allowed.array());
  }
  const int64_t ranked = std::min(values.shape()[axis], x.shape()[axis]);
  top_k(allowed.array(), axis, sorted, largest, values.slice(axis, 0, ranked),
        indices.slice(axis, 0, ranked));
  drop_forbidden(x, mask, axis, sorted, largest, values, indices);
}

}  // namespace tadpole::helpers
