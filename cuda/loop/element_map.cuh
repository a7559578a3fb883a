// The loop of the element-wise kernels: which packet of the operands each thread takes.
#pragma once

#include <initializer_list>

#include "array/loop_plan.h"
#include "cuda/loop/packet.cuh"
#include "cuda/runtime/launch.cuh"

namespace tadpole::cuda {

inline constexpr int kMapThreads = 256;

/// Cuts positions into packets: in order, or in tiles of [..., rows, cols] if an operand is transposed. A
/// warp then takes 8 rows of 4 packets, which fills whole memory sectors whichever way an operand runs.
class PacketGrid {
 public:
  static constexpr int64_t kTileRows = 32;
  static constexpr int64_t kTilePackets = 8;

  PacketGrid(int64_t size, int length) : size_(size), packets_(ceil_div(size, length)) {}
  PacketGrid(int64_t size, int length, int64_t rows, int64_t cols)
      : size_(size),
        rows_(rows),
        cols_(cols),
        across_(ceil_div(cols, kTilePackets * length)),
        down_(ceil_div(rows, kTileRows)),
        packets_(size / rows / cols * across_.divisor() * down_.divisor() * kTileRows * kTilePackets) {}

  int64_t packets() const { return packets_; }

  /// Calls visit(position, count) for this thread's packets of up to N.
  template <int N, typename Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
    for_each_item(packets_, [&](int64_t packet) {
      int64_t position = packet * N;
      int64_t left = size_ - position;
      if (rows_ != 0) {
        const auto [band, tile_col] = across_(packet >> 8);
        const auto [plane, tile_row] = down_(band);
        const int64_t row = tile_row * kTileRows + (packet >> 6 & 3) * 8 + (packet >> 2 & 7);
        const int64_t col = (tile_col * kTilePackets + (packet >> 5 & 1) * 4 + (packet & 3)) * N;
        position = (plane * rows_ + row) * cols_ + col;
        left = row < rows_ ? cols_ - col : 0;
      }
      if (left > 0) visit(position, left < N ? static_cast<int>(left) : N);
    });
  }

 private:
  int64_t size_;
  int64_t rows_ = 0;
  int64_t cols_ = 0;
  Divider across_;
  Divider down_;
  int64_t packets_;
};

/// The output and then the inputs, broadcast to it, with their axes merged and in the order of its memory.
class ElementMap {
 public:
  /// The output must not be empty.
  explicit ElementMap(std::initializer_list<const NDArray*> arrays);

  const NDArray& view(size_t index) const { return views_[index]; }
  Operand operand(size_t index) const { return Operand(views_[index]); }

  /// Launches Kernel{grid, arguments...}, whose packets have Kernel::kLength elements.
  template <typename Kernel, typename... Arguments>
  void run(const Arguments&... arguments) const {
    const PacketGrid packets = grid(Kernel::kLength);
    launch(Kernel{packets, arguments...}, packets.packets());
  }

 private:
  PacketGrid grid(int packet_length) const;

  detail::InlineVector<NDArray, kMaxLoopOperands> views_;
  bool transposed_ = false;
};

/// `array` if it has that type, or else a converted copy of its distinct elements, in its shape.
NDArray converted(const NDArray& array, DataType type);

/// An array of bytes, of which the non-zero ones are true.
inline NDArray as_mask(const NDArray& array) {
  return array.item_size() == 1 ? array : converted(array, DataType::kBool);
}

}  // namespace tadpole::cuda
