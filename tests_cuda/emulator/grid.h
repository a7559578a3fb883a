// Runs a kernel's threads on the host: one block at a time, and within it one thread at a time, in random
// order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "array/function_ref.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
struct dim3 {
  constexpr dim3(unsigned length = 1) : x(length) {}

  unsigned x;
};

inline dim3 threadIdx;
inline dim3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
// NOLINTEND(readability-identifier-naming)

namespace emulator {

inline constexpr unsigned kLanes = 32;
inline constexpr unsigned kMaxBlockThreads = 1024;

inline uint64_t blocks_started = 0;

void run_grid(unsigned blocks, unsigned threads, tadpole::FunctionRef<void()> kernel);

/// Waits for the block's other live threads, which must come to the same source line.
void meet_block(int line);

struct WarpCall {
  unsigned mask;
  int line;

  bool operator==(const WarpCall&) const = default;
};

/// Waits for the mask's other live lanes, which must make the same call. Gives the value of lane `source`.
uint64_t meet_warp(const WarpCall& call, uint64_t value, unsigned source);

/// Different every time.
void fill_with_garbage(void* data, size_t bytes);

/// Ends the test program over what would be undefined on a GPU.
[[noreturn]] void die(const char* what);

}  // namespace emulator
