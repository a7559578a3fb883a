#pragma once

#include "helpers/cpu/index/index_offsets.h"
#include "runtime/allocation.h"

namespace tadpole::cpu {

/// Gives a gather's fill to the slices that no index names. If every slice of x is a short stretch of bytes,
/// they are gathered from a stretch of fills. Otherwise they get the first slice, and are overwritten later.
class GatherFill {
 public:
  /// x and the indices are not empty. It takes all the scratch.
  GatherFill(const NDArray& x, IndexedAxes axes, const IndexOffsets& index_offsets, uint64_t bits);

  /// The offset to gather from for a tuple that names nothing.
  int64_t offset() const { return offset_; }

  /// Follows the gather into `out`, which has all the tuples as one axis.
  void finish(const NDArray& out) const;

 private:
  int axis_;
  int64_t offset_ = 0;
  uint64_t bits_;
  HostBuffer scratch_;  ///< The stretch of fills, or the positions to overwrite.
  int64_t overwritten_ = 0;
};

}  // namespace tadpole::cpu
