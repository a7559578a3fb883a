#pragma once

#include "helpers/common/reduction.h"
#include "helpers/cpu/loop/gather_slices.h"
#include "helpers/cpu/loop/slice_loop.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {

/// The updates of a scatter, grouped by destination and otherwise in their order. It serves the reductions
/// whose running value is wider than an element, and widens only the destinations, a block at a time.
class GroupedUpdates {
 public:
  /// It leaves out the updates whose offset is kOutside.
  GroupedUpdates(int64_t count, OffsetSource source);

  /// Combines each group with its destination. It never allocates.
  void apply(const SliceLoop& loop, DataType type, Reduction reduction) const;

 private:
  void average(const SliceLoop& loop, DataType type) const;
  void combine_groups(int64_t first, int64_t last, kernels::RowScatter job,
                      kernels::ScatterRows combine) const;

  int64_t count_;
  int64_t groups_ = 0;
  HostBuffer destinations_;  ///< The offset of each group.
  HostBuffer members_;       ///< The updates, group after group.
  HostBuffer starts_;        ///< Where each group starts in members_, and where the last one ends.
};

}  // namespace tadpole::cpu
