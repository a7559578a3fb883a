#pragma once

#include "tadpole/ndarray.h"

namespace tadpole {

/// What a back end has learnt of an array's distinct values. Their count sizes the outputs of unique.
class DistinctValues {
 public:
  virtual ~DistinctValues() = default;

  virtual int64_t count() const = 0;

  /// The outputs are contiguous, and `inverse` has the array's shape.
  virtual void write(const NDArray& values, const NDArray& first, const NDArray& inverse,
                     const NDArray& counts) const = 0;
};

}  // namespace tadpole
