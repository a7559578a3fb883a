// The three ways of indexing, each as one loop over what is moved.
#pragma once

#include "cuda/index/index_offsets.cuh"

namespace tadpole::cuda {

/// Strides count elements, and have one entry for each axis of `shape`.
struct IndexLayout {
  /// gather and scatter along an axis.
  static IndexLayout of_slices(const NDArray& x, const NDArray& indices, int axis);
  static IndexLayout of_elements(const NDArray& x, const NDArray& indices, int axis);
  static IndexLayout of_tuples(const NDArray& x, const NDArray& indices, int batch_dims);

  /// Its offsets count `unit` for each element of x. The shape must not be empty.
  IndexOffsets index_offsets(const NDArray& indices, int64_t unit, int32_t* seen_bad) const;

  Shape shape;
  Shape x_strides;      ///< 0 along what the indices decide.
  Shape index_strides;  ///< 0 along the axes of a slice.
  Shape bounds;         ///< For each index of a tuple.
  Shape indexed_strides;
  int64_t part_stride = 0;
  bool allows_outside = false;  ///< Whether an index outside 0 to n - 1, even -1, names nothing.
};

/// A walk in which each stride counts `unit`.
Walk walk_over(const Shape& shape, const Shape& strides, int64_t unit);

}  // namespace tadpole::cuda
