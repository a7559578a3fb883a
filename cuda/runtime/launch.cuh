// A kernel is a struct with its arguments, `kThreads`, and a `__device__ void operator()() const`. Grids and
// blocks have one dimension.
#pragma once

#include "cuda/runtime/geometry.h"
#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {

inline constexpr unsigned kAllLanes = 0xFFFF'FFFFU;

/// The block's uninitialised shared memory of that type.
template <typename Shared>
__device__ __forceinline__ Shared& shared_memory() {
#ifdef __CUDACC__
  __shared__ Shared storage;
  return storage;
#else
  return emulated_shared_memory<Shared>();
#endif
}

/// A kernel may state how many of its blocks a multiprocessor must hold. At 0 the compiler chooses, and may
/// spill registers to fit more.
template <typename Kernel>
inline constexpr int kMinBlocks = 0;

template <typename Kernel>
requires(Kernel::kMinBlocks > 0) inline constexpr int kMinBlocks<Kernel> = Kernel::kMinBlocks;

template <typename Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, kMinBlocks<Kernel>)
    run_kernel(const __grid_constant__ Kernel kernel) {
  kernel();
}

/// Starts enough blocks for `items`, or fewer: the kernel must loop. Without items it does nothing.
template <typename Kernel>
void launch(const Kernel& kernel, int64_t items, int64_t items_per_block = Kernel::kThreads) {
  static_assert(sizeof(Kernel) <= 4096, "more than a kernel's arguments may hold");
  if (items == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim =
      dim3(static_cast<unsigned>(block_count(items, items_per_block, Kernel::kThreads, resident_threads())));
  config.blockDim = dim3(Kernel::kThreads);
  config.stream = current_stream();
  check(cudaLaunchKernelEx(&config, run_kernel<Kernel>, kernel), "launch a kernel");
}

/// Calls visit(item) for this thread's share of [0, items).
template <typename Visit>
__device__ __forceinline__ void for_each_item(int64_t items, const Visit& visit) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
#pragma unroll 1  // unrolling would divide to find the number of turns
  for (int64_t item = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; item < items; item += threads)
    visit(item);
}

}  // namespace tadpole::cuda
