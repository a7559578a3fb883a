// Groups of 1 to 32 lanes of a warp, which work together with neither shared memory nor barriers. Every lane
// of the warp must take part in whatever shuffles.
#pragma once

#include <bit>

#include "cuda/loop/block_scan.cuh"

namespace tadpole::cuda {

class LaneGroups {
 public:
  static constexpr int kThreads = 128;

  /// `lanes` is a power of two.
  explicit LaneGroups(int lanes) : lanes_(lanes), shift_(std::countr_zero(static_cast<unsigned>(lanes))) {}

  constexpr int lanes() const { return lanes_; }
  constexpr int per_block() const { return kThreads >> shift_; }
  __device__ __forceinline__ int lane() const { return static_cast<int>(threadIdx.x) & (lanes_ - 1); }

  /// Calls visit(task, is_spare) for this group's share of [0, tasks). Whole warps must shuffle, so a spare
  /// group is given another's task.
  template <typename Visit>
  __device__ __forceinline__ void for_each_task(int64_t tasks, const Visit& visit) const {
    const int64_t groups = int64_t{gridDim.x} * per_block();
    for (int64_t first = int64_t{blockIdx.x} * per_block(); first < tasks; first += groups) {
      const int64_t task = first + (threadIdx.x >> shift_);
      visit(task < tasks ? task : first, task >= tasks);
    }
  }

  /// Combines the lanes' values pairwise. All get the result, if combine(a, b) is combine(b, a).
  template <typename T, typename Combine>
  __device__ __forceinline__ T fold(T value, const Combine& combine) const {
#pragma unroll 1
    for (int distance = 1; distance < lanes_; distance *= 2) {
      value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
    }
    return value;
  }

  /// The sums of `value` over the group's earlier lanes, or `zero` if there are none, and over all.
  template <typename T>
  __device__ __forceinline__ PrefixSum<T> sum(T value, T zero) const {
    PrefixSum<T> sums{zero, value};
#pragma unroll 1
    for (int distance = 1; distance < lanes_; distance *= 2) {
      const T other = __shfl_xor_sync(kAllLanes, sums.total, distance);
      if ((lane() & distance) != 0) sums.before += other;
      sums.total += other;
    }
    return sums;
  }

 private:
  int lanes_;
  int shift_;
};

}  // namespace tadpole::cuda
