// The part of CUDA's device functions that the kernels use, for a host compiler. Threads run one at a time,
// so an atomic is a plain update.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

#include "emulator/grid.h"

// NOLINTBEGIN(readability-identifier-naming): CUDA's names

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)

/// One object for each type, which a block finds full of garbage.
template <typename Shared>
Shared& emulated_shared_memory() {
  static_assert(sizeof(Shared) <= 48 * 1024, "more than a block's shared memory");
  // On the heap, where ASan guards both ends.
  static const auto storage = std::make_unique<Shared>();
  static uint64_t block = 0;
  if (block != emulator::blocks_started) emulator::fill_with_garbage(storage.get(), sizeof(Shared));
  block = emulator::blocks_started;
  return *storage;
}

inline void __syncthreads(int line = __builtin_LINE()) {
  emulator::meet_block(line);
}

inline void __syncwarp(unsigned mask = ~0U, int line = __builtin_LINE()) {
  emulator::meet_warp({mask, line}, 0, 0);
}

namespace emulator {

inline unsigned lane() {
  return threadIdx.x % kLanes;
}

template <typename T>
T shuffle(unsigned mask, T value, unsigned source, int line) {
  static_assert(std::is_arithmetic_v<T>);
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = meet_warp({mask, line}, bits, source);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <typename T>
T replace(T* address, std::type_identity_t<T> value) {
  static_assert(sizeof(T) >= 4);
  const T old = *address;
  *address = value;
  return old;
}

}  // namespace emulator

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, unsigned width = 32, int line = __builtin_LINE()) {
  return emulator::shuffle(mask, value, emulator::lane() / width * width + source % width, line);
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = 32, int line = __builtin_LINE()) {
  const unsigned lane = emulator::lane();
  return emulator::shuffle(mask, value, lane % width >= delta ? lane - delta : lane, line);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip, unsigned width = 32, int line = __builtin_LINE()) {
  const unsigned lane = emulator::lane();
  return emulator::shuffle(mask, value, (lane ^ flip) / width <= lane / width ? lane ^ flip : lane, line);
}

template <typename T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  using Unsigned = std::make_unsigned_t<T>;
  return emulator::replace(address, static_cast<Unsigned>(*address) + static_cast<Unsigned>(value));
}

template <typename T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return emulator::replace(address, std::min(*address, value));
}

inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned>(uint64_t{a} * b >> 32);
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(__uint128_t{a} * b >> 64);
}

/// Byte n of the result is the byte of `low`, and then `high`, that nibble n of the selector numbers.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int n = 0; n < 4; ++n)
    result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * n & 7) & 0xFF) << 8 * n;
  return result;
}

inline int __popc(unsigned bits) {
  return std::popcount(bits);
}

inline int __ffs(int bits) {
  return __builtin_ffs(bits);
}

inline int __clz(int bits) {
  return std::countl_zero(static_cast<unsigned>(bits));
}

// NOLINTEND(readability-identifier-naming)
