#pragma once

#include "helpers/kernels/copy_rectangle.h"
#include "helpers/kernels/index_offsets.h"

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
};

/// Stops and returns false at a bad index.
using GatherElements = bool (*)(const ElementGather& job);

/// The indices are int32 or int64.
GatherElements gather_elements_kernel(int64_t width, int64_t index_width);

}  // namespace tadpole::kernels
