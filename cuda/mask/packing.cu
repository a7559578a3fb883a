// pack_bits and unpack_bits.
#include "array/element_cast.h"
#include "cuda/helpers.h"
#include "cuda/loop/element_map.cuh"
#include "cuda/mask/bit_operand.cuh"

namespace tadpole::cuda {
namespace {

struct PackRows {
  static constexpr int kThreads = kMapThreads;

  __device__ void operator()() const {
    for_each_item(bytes, [&](int64_t number) {
      const Division at = by_row(number);
      const int64_t left = length - 8 * at.remainder;
      on_width(size_of(type), [&]<typename T>(T) {
        out.at<uint8_t>(number) = static_cast<uint8_t>(nonzero_bits<T, 8>(
            mask, static_cast<T>(magnitude_bits(type)), at.quotient * length + 8 * at.remainder,
            left < 8 ? static_cast<int>(left) : 8));
      });
    });
  }

  int64_t bytes;
  Divider by_row;
  int64_t length;
  DataType type;
  Operand mask;
  Operand out;
};

struct UnpackRows {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<uint8_t>;

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const uint32_t bits = mask.read(at, count);
      out.write(at, count,
                packet_of<uint8_t, kLength>([&](int n) { return static_cast<uint8_t>(bits >> n & 1); }));
    });
  }

  PacketGrid grid;
  BitOperand mask;
  Operand out;
};

}  // namespace

void pack_bits(const NDArray& mask, const NDArray& out) {
  if (out.size() == 0) return;
  launch(PackRows{out.size(), Divider(out.shape().back()), mask.shape().back(), mask.dtype(), Operand(mask),
                  Operand(out)},
         out.size());
}

void unpack_bits(const NDArray& words, int64_t bit_offset, const NDArray& out) {
  if (out.size() == 0) return;
  const PacketGrid grid(out.size(), UnpackRows::kLength);
  launch(UnpackRows{grid, {words, bit_offset, out.shape()}, Operand(out)}, grid.packets());
}

}  // namespace tadpole::cuda
