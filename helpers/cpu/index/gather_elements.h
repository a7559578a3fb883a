#pragma once

#include "helpers/cpu/index/offset_kernels.h"
#include "helpers/cpu/loop/copy_rectangle.h"

namespace tadpole::kernels {

/// to[row, col] is from[row, indices[row, col]]. The rows of all three are contiguous.
struct ElementGather {
  Plane to;
  Plane indices;
  Plane from;
  int64_t rows;
  int64_t cols;
  IndexRule rule;
  bool stream;
  const void* fill;  ///< If not null, the element that an index outside the row gives.
};

/// Stops and returns false at a bad index.
using GatherElements = bool (*)(const ElementGather& job);

/// The indices are int32 or int64.
GatherElements gather_elements_kernel(int64_t width, int64_t index_width);

}  // namespace tadpole::kernels
