// The TAD engine on the device: from a position in C order to a byte offset.
#pragma once

#include "array/tad.h"
#include "cuda/loop/divider.cuh"
#include "cuda/runtime/geometry.h"

namespace tadpole::cuda {

struct Place {
  int64_t offset;
  int64_t left;  ///< How many positions from this one on are Walk::step() apart.
};

/// An OffsetGrid that a kernel can take as an argument. The grid must not be empty.
class Walk {
 public:
  Walk() = default;
  explicit Walk(const OffsetGrid& grid)
      : rank_(grid.lengths().rank()), narrow_(fits_32_bits(grid.lengths(), grid.steps())) {
    for (int axis = 0; axis < rank_; ++axis) {
      lengths_[axis] = grid.lengths()[rank_ - 1 - axis];
      steps_[axis] = grid.steps()[rank_ - 1 - axis];
      magics_[axis] = divider_magic(lengths_[axis], narrow_ ? 32 : 64);
      shifts_[axis] = static_cast<uint8_t>(divider_shift(lengths_[axis]));
    }
  }
  explicit Walk(const NDArray& array) : Walk(OffsetGrid(array, axis_range(0, array.rank()))) {}

  constexpr int64_t step() const { return steps_[0]; }

  __device__ __forceinline__ Place locate(int64_t position) const {
    if (rank_ == 1) return {position * steps_[0], lengths_[0] - position};
    return narrow_ ? locate_as(static_cast<int32_t>(position)) : locate_as(position);
  }

  __device__ __forceinline__ int64_t offset(int64_t position) const { return locate(position).offset; }

 private:
  template <typename Index>
  __device__ __forceinline__ Place locate_as(Index position) const {
    Index outer = quotient(position, magics_[0], shifts_[0]);
    const Index column = position - outer * static_cast<Index>(lengths_[0]);
    Index offset = column * static_cast<Index>(steps_[0]);
#pragma unroll 1
    for (int axis = 1; axis < rank_ - 1; ++axis) {
      const Index next = quotient(outer, magics_[axis], shifts_[axis]);
      offset += (outer - next * static_cast<Index>(lengths_[axis])) * static_cast<Index>(steps_[axis]);
      outer = next;
    }
    return {offset + outer * static_cast<Index>(steps_[rank_ - 1]), static_cast<Index>(lengths_[0]) - column};
  }

  // The innermost axis is first.
  int rank_ = 1;
  bool narrow_ = true;
  uint8_t shifts_[kMaxRank] = {};
  uint64_t magics_[kMaxRank] = {};
  int64_t lengths_[kMaxRank] = {1};
  int64_t steps_[kMaxRank] = {};
};

/// Gives the offsets of consecutive positions, dividing only where a row ends.
class WalkCursor {
 public:
  __device__ __forceinline__ WalkCursor(const Walk& walk, int64_t position)
      : walk_(walk), position_(position), place_(walk.locate(position)) {}

  __device__ __forceinline__ const Place& place() const { return place_; }

  __device__ __forceinline__ int64_t next() {
    if (place_.left == 0) place_ = walk_.locate(position_);
    const int64_t offset = place_.offset;
    place_ = {offset + walk_.step(), place_.left - 1};
    ++position_;
    return offset;
  }

 private:
  const Walk& walk_;
  int64_t position_;
  Place place_;
};

}  // namespace tadpole::cuda
