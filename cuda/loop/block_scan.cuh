// Prefix sums within a warp and a block. Every thread of it must take part.
#pragma once

#include "cuda/runtime/launch.cuh"

namespace tadpole::cuda {

/// The sum of `value` over this lane and those before it.
template <typename T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
#pragma unroll
  for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
    const T earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % kWarpLanes >= distance) value += earlier;
  }
  return value;
}

template <typename T>
struct PrefixSum {
  T before;
  T total;
};

/// Lives in shared memory. A barrier must come between one sum and the next.
template <typename T, int Threads>
struct BlockScan {
  __device__ __forceinline__ PrefixSum<T> sum(T value) {
    const unsigned warp = threadIdx.x / kWarpLanes;
    const T inclusive = warp_inclusive_sum(value);
    if (threadIdx.x % kWarpLanes == kWarpLanes - 1) warp_totals[warp] = inclusive;
    __syncthreads();
    PrefixSum<T> result{inclusive - value, 0};
#pragma unroll
    for (unsigned other = 0; other < Threads / kWarpLanes; ++other) {
      const T warp_total = warp_totals[other];  // unconditional, so that the loads merge
      result.before += other < warp ? warp_total : 0;
      result.total += warp_total;
    }
    return result;
  }

  T warp_totals[Threads / kWarpLanes];
};

}  // namespace tadpole::cuda
