// The choices behind a launch, as pure functions.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "array/shape_math.h"

namespace tadpole::cuda {

inline constexpr int kWarpLanes = 32;

/// Blocks for a grid-stride loop over `items`. Many waves of blocks balance better than one, and a bounded
/// number keeps any count within a grid's limit.
constexpr int64_t block_count(int64_t items, int64_t items_per_block, int64_t block_threads,
                              int64_t resident_threads) {
  constexpr int64_t kMaxWaves = 32;
  return std::min(ceil_div(items, items_per_block),
                  kMaxWaves * std::max<int64_t>(resident_threads / block_threads, 1));
}

/// The size of a group of lanes that takes `length` elements: a power of two, up to a warp.
constexpr int lanes_for(int64_t length, int64_t elements_per_lane) {
  const int64_t lanes = std::min<int64_t>(ceil_div(length, elements_per_lane), kWarpLanes);
  return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(lanes)));
}

/// Whether 32 bits hold every position of an operand, and every byte offset from its first element. The steps
/// decide as much as the count: a few rows of a huge table do not fit.
constexpr bool fits_32_bits(std::span<const int64_t> lengths, std::span<const int64_t> steps) {
  int64_t count = 1;
  int64_t extent = 0;
  for (size_t axis = 0; axis < lengths.size(); ++axis) {
    if (lengths[axis] > INT32_MAX || steps[axis] > INT32_MAX || steps[axis] < -INT32_MAX) return false;
    count *= lengths[axis];
    extent += (lengths[axis] - 1) * (steps[axis] < 0 ? -steps[axis] : steps[axis]);
    if (count > INT32_MAX || extent > INT32_MAX) return false;
  }
  return true;
}

}  // namespace tadpole::cuda
