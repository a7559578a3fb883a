// From indices to offsets on the device, checking each.
#pragma once

#include "cuda/loop/convert.cuh"
#include "cuda/loop/packet.cuh"

namespace tadpole::cuda {

inline constexpr int64_t kBadOffset = INT64_MIN;

/// Extended to 64 bits; the large values of uint64 look negative.
template <int N>
__device__ __forceinline__ Packet<int64_t, N> read_indices(const Packet<const std::byte*, N>& addresses,
                                                           DataType type) {
  Packet<int64_t, N> values{};
  on_width(size_of(type), [&]<typename T>(T) {
    const auto raw = packet_of<T, N>([&](int n) { return *reinterpret_cast<const T*>(addresses[n]); });
    values = packet_of<int64_t, N>(
        [&](int n) { return static_cast<int64_t>(sizeof(T) == 8 ? raw[n] : extended(raw[n], type)); });
  });
  return values;
}

__device__ __forceinline__ int64_t read_index(const std::byte* address, DataType type) {
  return read_indices<1>({{address}}, type)[0];
}

/// Counted from the start; -1 for a bad index.
constexpr int64_t position_of(int64_t index, int64_t bound, bool wraps) {
  const int64_t position = index < 0 && wraps ? index + bound : index;
  return static_cast<uint64_t>(position) < static_cast<uint64_t>(bound) ? position : -1;
}

/// For each position of a loop, an offset: where `starts` points, plus each index of a tuple times its step.
struct IndexOffsets {
  /// kBadOffset for a tuple with a bad index, which also sets `*seen_bad`.
  template <int N>
  __device__ __forceinline__ Packet<int64_t, N> offsets(int64_t position, int count) const {
    Packet<int64_t, N> result{};
    Packet<const std::byte*, N> addresses{};
    WalkCursor start(starts, position);
    WalkCursor tuple(tuples.walk(), position);
#pragma unroll
    for (int n = 0; n < N; ++n) {
      addresses[n] = n == 0 || n < count ? tuples.data() + tuple.next() : addresses[0];
      result[n] = n == 0 || n < count ? start.next() : result[0];
    }
#pragma unroll 1
    for (int part = 0; part < depth; ++part) {
      const auto indices = read_indices(
          packet_of<const std::byte*, N>([&](int n) { return addresses[n] + part * part_step; }), type);
#pragma unroll
      for (int n = 0; n < N; ++n) {
        const int64_t picked = position_of(indices[n], bounds[part], wraps);
        // All threads store the same value, and an atomic may not reach host memory.
        if (picked < 0 && seen_bad != nullptr) *seen_bad = 1;
        result[n] = picked < 0 || result[n] == kBadOffset ? kBadOffset : result[n] + picked * steps[part];
      }
    }
    return result;
  }

  Walk starts;
  Operand tuples;  ///< The first index of each position's tuple.
  DataType type;
  bool wraps;  ///< Whether a negative index counts from the end.
  int depth;
  int64_t part_step;  ///< In bytes, from one index of a tuple to the next.
  int64_t bounds[kMaxRank];
  int64_t steps[kMaxRank];
  int32_t* seen_bad;
};

}  // namespace tadpole::cuda
