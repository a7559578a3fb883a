#pragma once

#include "helpers/common/reduction.h"
#include "helpers/cpu/index/offset_kernels.h"
#include "helpers/cpu/loop/copy_rectangle.h"

namespace tadpole::kernels {

/// Bytes that are copied between a scatter's updates, which leave the memory idle.
struct SideCopy {
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  int64_t burst_bytes = 0;  ///< Whole cache lines, for at most each RowPrefetcher::kBurst updates.
};

/// In C order, combines updates[row, col] with to[row, indices[row, col]]. The rows of all three are
/// contiguous, and the indices are int64.
struct ElementScatter {
  Plane to;
  Plane indices;
  Plane updates;
  int64_t rows;
  int64_t cols;
  IndexRule rule;
  bool skip_outside;
};

/// Stops and returns false at a bad index. Moves `copy` on past what it has copied.
using ScatterElements = bool (*)(const ElementScatter& job, SideCopy& copy);

/// The target and the updates both have `type`, which must not accumulate in another.
ScatterElements scatter_elements_kernel(DataType type, Reduction reduction);

}  // namespace tadpole::kernels
