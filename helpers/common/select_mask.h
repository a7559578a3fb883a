#pragma once

#include "tadpole/ndarray.h"

namespace tadpole {

/// The cond of select as one for where: it broadcasts to `shape`, repeating along all axes but `axis`.
inline NDArray broadcastable_mask(const NDArray& cond, int axis, const Shape& shape) {
  if (cond.shape() == shape) return cond;
  Shape mask_shape;
  for (int next = axis; next < shape.rank(); ++next) mask_shape.push_back(next == axis ? cond.size() : 1);
  return cond.reshape(mask_shape);
}

}  // namespace tadpole
