#pragma once

#include "helpers/kernels/copy_rectangle.h"
#include "helpers/kernels/index_offsets.h"
#include "helpers/reduction.h"

namespace tadpole::kernels {

/// In C order, joins updates[row, col] to the element that indices[row, col] picks from the axis that starts
/// at to[row, col]. The indices are int64.
struct ElementScatter {
  Plane to;
  Plane indices;
  Plane updates;
  int64_t rows;
  int64_t cols;
  IndexRule rule;
  int64_t upcoming;  ///< From a row of `to` to memory of its length that is needed soon, or 0.
};

/// Stops and returns false at a bad index.
using ScatterElements = bool (*)(const ElementScatter& job);

/// The target and the updates both have `type`, which must not accumulate in another.
ScatterElements scatter_elements_kernel(DataType type, Reduction reduction);

}  // namespace tadpole::kernels
