// Scatter arithmetic on float16 and bfloat16, which holds the running values in float32.
#pragma once

#include "array/function_ref.h"
#include "helpers/common/reduction.h"
#include "helpers/cpu/loop/gather_slices.h"
#include "helpers/cpu/loop/slice_loop.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {

/// Changes a float32 copy of a part of x. `part` cuts the same part from an operand with the first axis of x.
using WideUpdate = FunctionRef<void(const NDArray& wide, FunctionRef<NDArray(const NDArray&)> part)>;

/// Whether update_widened can take a cache-sized block of the first axis at a time, if that is not indexed.
bool can_widen_in_blocks(const NDArray& x, const NDArray& out);

/// Widens x, in blocks or as a whole, lets `update` change it, and rounds that into `out`.
void update_widened(const NDArray& x, const NDArray& out, bool in_blocks, WideUpdate update);

/// The updates of a scatter, grouped by destination and otherwise in their order. It widens only the
/// destinations, a cache-sized block at a time.
class GroupedUpdates {
 public:
  GroupedUpdates(int64_t count, OffsetSource source);

  /// Combines each group with its destination. It never allocates.
  void apply(const SliceLoop& loop, DataType type, Reduction reduction) const;

 private:
  void combine_groups(int64_t first, int64_t last, kernels::RowScatter job,
                      kernels::ScatterRows combine) const;

  int64_t count_;
  int64_t groups_ = 0;
  HostBuffer destinations_;  ///< The offset of each group.
  HostBuffer members_;       ///< The updates, group after group.
  HostBuffer starts_;        ///< Where each group starts in members_, and where the last one ends.
};

}  // namespace tadpole::cpu
