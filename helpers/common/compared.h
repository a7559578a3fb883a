#pragma once

#include "helpers/common/operations.h"
#include "tadpole/ndarray.h"

namespace tadpole {

/// A mask that is not computed yet.
struct Compared {
  Comparison comparison;
  const NDArray& a;
  const NDArray& b;
  NDArray mask;  ///< A placeholder of the shape that a and b broadcast to.
};

}  // namespace tadpole
