// The slices that an array of indices names, as byte offsets.
#pragma once

#include <optional>

#include "array/tad.h"
#include "helpers/cpu/index/offset_kernels.h"
#include "helpers/cpu/loop/gather_slices.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::cpu {

/// From `first` on: `batch` axes that lead the indices too, then `depth` axes that each tuple of indices
/// points into.
struct IndexedAxes {
  int first_indexed() const { return first + batch; }
  int last() const { return first + batch + depth; }
  Shape bounds(const NDArray& array) const { return array.shape().axes(first_indexed(), last()); }

  /// The shape of what is moved, with all the tuples as one axis.
  Shape moved_shape(const NDArray& array, const NDArray& indices) const {
    return splice(array.shape(), first, last(), {indices.size() / depth});
  }

  int first;
  int batch = 0;
  int depth = 1;
  bool allows_outside = false;  ///< Whether an index outside 0 to n - 1, even -1, names nothing.
};

/// Reads indices of any type and layout in C order. A bad one throws BadIndex, unless the axes allow it.
class IndexOffsets {
 public:
  static constexpr int64_t kBatch = 1024;

  /// `indices` is not empty, and outlives this.
  IndexOffsets(const NDArray& indices, const NDArray& array, IndexedAxes axes);

  /// Offsets made this way mean nothing; it serves check() alone.
  IndexOffsets(const NDArray& indices, const Shape& bounds) : IndexOffsets(indices, bounds, bounds) {}

  int64_t count() const { return count_; }

  void check(int64_t begin, int64_t end) const;

  /// Hands over the offsets of tuples [begin, end), up to kBatch at a time. A tuple that names nothing
  /// gets the offset `outside`.
  void operator()(int64_t begin, int64_t end, OffsetSink sink, int64_t outside = kernels::kOutside) const;

  bool allows_outside() const { return allows_outside_; }

 private:
  static constexpr int64_t kBufferedIndices = 2 * kBatch;

  IndexOffsets(const NDArray& indices, const Shape& bounds, const Shape& strides, int64_t item_size = 0);

  /// The indices of tuples [begin, end): their own memory, or else `buffer`.
  const int64_t* read(int64_t begin, int64_t end, int64_t* buffer) const;
  void add_batch_offsets(int64_t first, std::span<int64_t> offsets) const;

  const NDArray& indices_;
  LoopPlan plan_;
  RectangleCopier copier_;
  bool direct_;
  bool allows_outside_ = false;
  int64_t count_;
  int64_t batch_size_;
  detail::InlineVector<kernels::IndexRule, kMaxRank> rules_;
  std::optional<OffsetGrid> batches_;
};

/// The part of `array` that gather_elements and scatter_elements reach.
NDArray element_window(const NDArray& array, const NDArray& indices, int axis);

/// For each of those indices, position 0 of the axis that it points into.
NDArray element_starts(const NDArray& array, const NDArray& indices, int axis);

/// Element indices that zero strides repeat along the later axes pick whole slices.
struct RepeatedIndices {
  NDArray distinct;
  IndexedAxes axes;
  int64_t slice_size;
};

std::optional<RepeatedIndices> find_repeated_indices(const NDArray& indices, int axis, bool allows_outside);

}  // namespace tadpole::cpu
