// Scatter arithmetic on float16 and bfloat16, which holds the running values in float32.
#pragma once

#include "array/allocation.h"
#include "array/function_ref.h"
#include "helpers/gather_slices.h"
#include "helpers/reduction.h"
#include "helpers/slice_loop.h"

namespace tadpole::helpers {

/// Whether widening all of x costs less than grouping that many picks.
inline bool widening_pays(const NDArray& x, int64_t picks) {
  return x.size() / 32 <= picks;
}

/// Lets `update` change a float32 copy of x, and rounds that into `out`.
void update_widened(const NDArray& x, const NDArray& out, FunctionRef<void(const NDArray& wide)> update);

/// The picks of a scatter, grouped by destination and otherwise in their order. It widens only the
/// destinations, a cache-sized block at a time.
class GroupedPicks {
 public:
  GroupedPicks(int64_t count, OffsetSource source);

  /// It never allocates.
  void apply(const SliceLoop& loop, DataType type, Reduction reduction) const;

 private:
  void join_groups(int64_t first, int64_t last, kernels::RowScatter job, kernels::ScatterRows join) const;

  int64_t count_;
  int64_t groups_ = 0;
  HostBuffer destinations_;  ///< The offset of each group.
  HostBuffer members_;       ///< The picks, group after group.
  HostBuffer starts_;        ///< Where each group starts in members_, and where the last one ends.
};

}  // namespace tadpole::helpers
