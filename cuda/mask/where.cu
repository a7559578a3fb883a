// where, by bytes or by bits, and select, whose row mask is a cond that repeats along the other axes.
#include <limits>

#include "cuda/helpers.h"
#include "cuda/loop/convert.cuh"
#include "cuda/loop/element_map.cuh"
#include "cuda/mask/bit_operand.cuh"
#include "helpers/common/select_mask.h"

namespace tadpole::cuda {
namespace {

/// Halves become float32 as they are read. Other types are converted beforehand.
NDArray readable(const NDArray& side, DataType result) {
  return result == DataType::kFloat32 && size_of(side.dtype()) == 2 && is_float(side.dtype())
             ? side
             : converted(side, result);
}

template <typename T>
struct Where {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;
  using Values = Packet<T, kLength>;

  __device__ __forceinline__ static Values read(const Operand& side, DataType type, int64_t at, int count) {
    if constexpr (sizeof(T) == 4) {
      if (size_of(type) == 2) {
        const auto halves = side.read<uint16_t, kLength>(at, count);
        return packet_of<T, kLength>([&](int n) { return std::bit_cast<T>(float_of(halves[n], type)); });
      }
    }
    return side.read<T, kLength>(at, count);
  }

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto mask = cond.read<uint8_t, kLength>(at, count);
      // Waiting for the mask before asking for the values pays only where it picks whole rows.
      bool wants_x = cond.walk().step() != 0;
      bool wants_y = wants_x;
      if (!wants_x) {
#pragma unroll
        for (int n = 0; n < kLength; ++n) {
          wants_x |= mask[n] != 0;
          wants_y |= mask[n] == 0 && n < count;
        }
      }
      const Values if_true = wants_x ? read(x, x_type, at, count) : Values{};
      const Values if_false = wants_y ? read(y, y_type, at, count) : Values{};
      out.write(at, count,
                packet_of<T, kLength>([&](int n) { return mask[n] != 0 ? if_true[n] : if_false[n]; }));
    });
  }

  PacketGrid grid;
  Operand out;
  Operand cond;
  Operand x;
  Operand y;
  DataType x_type;
  DataType y_type;
};

template <typename T>
struct WhereBits {
  static constexpr int kMinBlocks = 1;  // Bytes would otherwise spill.
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const auto if_true = Where<T>::read(x, x_type, at, count);
      const auto if_false = Where<T>::read(y, y_type, at, count);
      const uint32_t bits = cond.read(at, count);
      out.write(at, count, packet_of<T, kLength>([&](int n) {
                  return (bits >> n & 1) != 0 ? if_true[n] : if_false[n];
                }));
    });
  }

  PacketGrid grid;
  Operand out;
  BitOperand cond;
  Operand x;
  Operand y;
  DataType x_type;
  DataType y_type;
};

using Words4 = Packet<uint32_t, 4>;

/// 0xFF for each byte that is not 0.
__device__ __forceinline__ uint32_t full_bytes(uint32_t word) {
  constexpr uint32_t kLowBits = 0x7F7F'7F7F;
  return (((((word & kLowBits) + kLowBits) | word) & ~kLowBits) >> 7) * 0xFF;
}

/// For operands that are aligned and contiguous, or for x and y one repeated value. A thread requests several
/// packets of all three before it uses any, and blends whole words, so that no load waits for the mask.
template <typename T>
struct WhereContiguous {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;
  static constexpr int kRun =
      sizeof(T) == 1 ? 2 : 4;  // a packet of bytes has 16 of mask, and so more in flight
  using Mask = std::conditional_t<kLength == 2, Packet<uint16_t, 1>, Packet<uint32_t, (kLength + 3) / 4>>;

  struct Side {
    __device__ __forceinline__ Words4 packet(int64_t number) const {
      if (!repeats) return reinterpret_cast<const Words4*>(data)[number];
      const uint64_t bits = *data * (UINT64_MAX / std::numeric_limits<T>::max());
      return packet_of<uint32_t, 4>([&](int n) { return static_cast<uint32_t>(bits >> (n % 2 * 32)); });
    }
    __device__ __forceinline__ T element(int64_t position) const { return data[repeats ? 0 : position]; }

    const T* data;
    bool repeats;
  };

  __device__ __forceinline__ static Words4 blend(const Mask& mask, const Words4& if_true,
                                                 const Words4& if_false) {
    return packet_of<uint32_t, 4>([&](int word) {
      const auto element_of = [&](int byte) { return static_cast<unsigned>((4 * word + byte) / sizeof(T)); };
      const unsigned selector =
          element_of(0) % 4 | element_of(1) % 4 << 4 | element_of(2) % 4 << 8 | element_of(3) % 4 << 12;
      const uint32_t chosen = __byte_perm(full_bytes(mask[element_of(0) / 4]), 0, selector);
      return (if_true[word] & chosen) | (if_false[word] & ~chosen);
    });
  }

  __device__ void operator()() const {
    constexpr int64_t kTile = int64_t{kThreads} * kRun;
    const int64_t tiles = size / kLength / kTile;
#pragma unroll 1
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      const auto number = [&](int n) { return tile * kTile + threadIdx.x + n * kThreads; };
      const auto masks =
          packet_of<Mask, kRun>([&](int n) { return reinterpret_cast<const Mask*>(cond)[number(n)]; });
      const auto if_true = packet_of<Words4, kRun>([&](int n) { return x.packet(number(n)); });
      const auto if_false = packet_of<Words4, kRun>([&](int n) { return y.packet(number(n)); });
#pragma unroll
      for (int n = 0; n < kRun; ++n)
        reinterpret_cast<Words4*>(out)[number(n)] = blend(masks[n], if_true[n], if_false[n]);
    }
    const int64_t done = tiles * kTile * kLength;
    for_each_item(size - done, [&](int64_t item) {
      const T if_true = x.element(done + item);
      const T if_false = y.element(done + item);
      out[done + item] = cond[done + item] != 0 ? if_true : if_false;
    });
  }

  int64_t size;
  T* out;
  const uint8_t* cond;
  Side x;
  Side y;
};

/// Launches WhereContiguous if the operands suit it, and says whether they did.
template <typename T>
bool try_contiguous(const NDArray& out, const NDArray& cond, const NDArray& x, const NDArray& y) {
  using Kernel = WhereContiguous<T>;
  const auto is_dense = [](const NDArray& array) {
    const auto alignment = static_cast<uintptr_t>(Kernel::kLength * array.item_size());
    return array.is_contiguous() && reinterpret_cast<uintptr_t>(array.bytes()) % alignment == 0;
  };
  const auto repeats = [](const NDArray& array) {
    return std::ranges::all_of(array.strides(), [](int64_t stride) { return stride == 0; });
  };
  const auto suits = [&](const NDArray& side) {
    return side.dtype() == out.dtype() && (is_dense(side) || repeats(side));
  };
  if (out.size() < Kernel::kThreads * Kernel::kRun * Kernel::kLength) return false;
  if (!is_dense(out) || !is_dense(cond) || !suits(x) || !suits(y)) return false;
  const auto side = [&](const NDArray& array) {
    return typename Kernel::Side{reinterpret_cast<const T*>(array.bytes()), repeats(array)};
  };
  launch(Kernel{out.size(), reinterpret_cast<T*>(out.bytes()), reinterpret_cast<const uint8_t*>(cond.bytes()),
                side(x), side(y)},
         out.size(), Kernel::kThreads * Kernel::kRun * Kernel::kLength);
  return true;
}

}  // namespace

void where(const NDArray& cond, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (out.size() == 0) return;
  const NDArray mask = as_mask(cond);
  const NDArray if_true = readable(x, out.dtype());
  const NDArray if_false = readable(y, out.dtype());
  const ElementMap map({&out, &mask, &if_true, &if_false});
  with_width(out.item_size(), [&]<typename T>(T) {
    if (try_contiguous<T>(map.view(0), map.view(1), map.view(2), map.view(3))) return;
    map.run<Where<T>>(map.operand(0), map.operand(1), map.operand(2), map.operand(3), if_true.dtype(),
                      if_false.dtype());
  });
}

void where_bits(const NDArray& words, int64_t bit_offset, const NDArray& x, const NDArray& y,
                const NDArray& out) {
  if (out.size() == 0) return;
  // Bits go by their position in C order, so the axes keep theirs.
  const NDArray if_true = readable(x, out.dtype()).broadcast_to(out.shape());
  const NDArray if_false = readable(y, out.dtype()).broadcast_to(out.shape());
  with_width(out.item_size(), [&]<typename T>(T) {
    const PacketGrid grid(out.size(), WhereBits<T>::kLength);
    launch(WhereBits<T>{grid,
                        Operand(out),
                        {words, bit_offset, out.shape()},
                        Operand(if_true),
                        Operand(if_false),
                        if_true.dtype(),
                        if_false.dtype()},
           grid.packets());
  });
}

void select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis, const NDArray& out) {
  if (out.size() != 0) cuda::where(broadcastable_mask(cond, axis, out.shape()), x, y, out);
}

}  // namespace tadpole::cuda
