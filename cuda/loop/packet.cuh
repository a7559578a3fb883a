// A thread moves a packet of consecutive elements: with 16-byte accesses where the layout and the alignment
// allow, and otherwise one by one.
#pragma once

#include <algorithm>

#include "cuda/loop/walk.cuh"

namespace tadpole::cuda {

inline constexpr size_t kPacketBytes = 16;

template <typename T>
inline constexpr int kPacketLength = kPacketBytes / sizeof(T);

template <typename T, int N>
struct alignas(std::min(kPacketBytes, N * sizeof(T))) Packet {
  constexpr T& operator[](int n) { return items[n]; }
  constexpr const T& operator[](int n) const { return items[n]; }

  T items[N];
};

/// make(0), make(1) and so on.
template <typename T, int N, typename Make>
__device__ __forceinline__ Packet<T, N> packet_of(const Make& make) {
  Packet<T, N> packet;
#pragma unroll
  for (int n = 0; n < N; ++n) packet[n] = make(n);
  return packet;
}

// A packet stays in registers only if every index is a constant. Rotating it by a group at a time gives that
// without N copies of a long body.
inline constexpr int kUnrolledGroup = 4;

/// Calls visit(element) for the first `count` elements, in order.
template <typename T, int N, typename Visit>
__device__ __forceinline__ void for_each_element(Packet<T, N>& packet, int count, const Visit& visit) {
  constexpr int kGroup = N < kUnrolledGroup ? N : kUnrolledGroup;
#pragma unroll 1
  for (int done = 0; done < N; done += kGroup) {
#pragma unroll
    for (int n = 0; n < kGroup; ++n) {
      if (done + n < count) visit(packet[n]);
    }
    packet = packet_of<T, N>([&](int n) { return packet[(n + kGroup) % N]; });
  }
}

/// An array's elements by their position in C order. It must not be empty.
class Operand {
 public:
  Operand() = default;
  explicit Operand(const NDArray& array) : data_(array.bytes()), walk_(array) {}

  Operand(std::byte* data, const Walk& walk) : data_(data), walk_(walk) {}

  constexpr const Walk& walk() const { return walk_; }
  constexpr std::byte* data() const { return data_; }

  template <typename T>
  __device__ __forceinline__ T& at(int64_t position) const {
    return *reinterpret_cast<T*>(data_ + walk_.offset(position));
  }

  /// `count` is 1 to N; the other elements are 0.
  template <typename T, int N>
  __device__ __forceinline__ Packet<T, N> read(int64_t position, int count) const {
    WalkCursor cursor(walk_, position);
    const std::byte* first = data_ + cursor.place().offset;
    if (is_one_access<T, N>(cursor.place(), count)) return *reinterpret_cast<const Packet<T, N>*>(first);
    if (count == N && cursor.place().left >= N && walk_.step() == 0) {
      const T repeated = *reinterpret_cast<const T*>(first);
      return packet_of<T, N>([=](int /*n*/) { return repeated; });
    }
    Packet<T, N> packet{};
    for_each_element(packet, count,
                     [&](T& element) { element = *reinterpret_cast<const T*>(data_ + cursor.next()); });
    return packet;
  }

  template <typename T, int N>
  __device__ __forceinline__ void write(int64_t position, int count, Packet<T, N> packet) const {
    WalkCursor cursor(walk_, position);
    if (is_one_access<T, N>(cursor.place(), count)) {
      *reinterpret_cast<Packet<T, N>*>(data_ + cursor.place().offset) = packet;
    } else {
      for_each_element(packet, count,
                       [&](T element) { *reinterpret_cast<T*>(data_ + cursor.next()) = element; });
    }
  }

 private:
  template <typename T, int N>
  __device__ __forceinline__ bool is_one_access(const Place& place, int count) const {
    return N == 1 || (count == N && place.left >= N && walk_.step() == sizeof(T) &&
                      reinterpret_cast<uintptr_t>(data_ + place.offset) % alignof(Packet<T, N>) == 0);
  }

  std::byte* data_ = nullptr;
  Walk walk_;
};

/// Calls use(T{}) with the unsigned T of `width` bytes.
template <typename Use>
void with_width(int64_t width, const Use& use) {
  if (width == 1) return use(uint8_t{});
  if (width == 2) return use(uint16_t{});
  if (width == 4) return use(uint32_t{});
  use(uint64_t{});
}

/// The same within a kernel, for code too small to be worth a kernel for each width.
template <typename Use>
__device__ __forceinline__ void on_width(int64_t width, const Use& use) {
  if (width == 8) return use(uint64_t{});
  if (width == 4) return use(uint32_t{});
  if (width == 2) return use(uint16_t{});
  use(uint8_t{});
}

}  // namespace tadpole::cuda
