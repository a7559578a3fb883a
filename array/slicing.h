// Views of an array. The two that name a part of it check their arguments.
#pragma once

#include <cstdint>
#include <span>

#include "tadpole/ndarray.h"

namespace tadpole {

/// `size[axis]` positions of each axis from `begin[axis]` on; a size of -1 runs to the end.
NDArray window_of(const NDArray& x, std::span<const int64_t> begin, std::span<const int64_t> size);

/// A Python index expression, as TensorFlow encodes it: lists of one length, and masks whose bit n describes
/// entry n.
struct IndexExpression {
  std::span<const int64_t> begin;
  std::span<const int64_t> end;
  std::span<const int64_t> strides;
  int64_t begin_mask;
  int64_t ellipsis_mask;
  int64_t end_mask;
  int64_t new_axis_mask;
  int64_t shrink_axis_mask;
};

NDArray index_with(const NDArray& x, const IndexExpression& expression);

/// The same elements in C order, with as few axes as the strides allow.
NDArray with_merged_axes(const NDArray& x);

/// A view with the last two axes swapped.
NDArray transposed(const NDArray& matrices);

}  // namespace tadpole
