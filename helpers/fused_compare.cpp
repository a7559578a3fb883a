#include "helpers/fused_compare.h"

#include "helpers/common/mixed_signs.h"
#include "helpers/cpu/mask/fused_compare.h"
#include "runtime/scratch_array.h"

namespace tadpole::helpers {
namespace {

/// Only the CPU has fused kernels, and they read both operands as one type.
bool may_fuse(const Compared& cond) {
  return !on_cuda(cond.a) && !lack_common_type(cond.a.dtype(), cond.b.dtype());
}

/// Runs the comparison by itself, and returns consume(mask).
template <typename Consume>
auto with_stored_mask(const Compared& cond, const Consume& consume) {
  const ScratchArray mask(DataType::kBool, cond.mask.shape(), cond.a.device());
  compare(cond.comparison, cond.a, cond.b, mask.array());
  return consume(mask.array());
}

}  // namespace

void where_compared(const Compared& cond, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (out.size() == 0 || (may_fuse(cond) && cpu::try_fused_where(cond, x, y, out))) return;
  with_stored_mask(cond, [&](const NDArray& mask) { where(mask, x, y, out); });
}

PackedMask pack_compared(const Compared& cond) {
  if (may_fuse(cond)) {
    if (auto packed = cpu::try_fused_pack_mask(cond)) return std::move(*packed);
  }
  return with_stored_mask(cond, pack_mask);
}

}  // namespace tadpole::helpers
