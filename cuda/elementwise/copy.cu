// copy, with or without a conversion, and fill.
#include "array/overlap.h"
#include "cuda/helpers.h"
#include "cuda/loop/convert.cuh"
#include "cuda/loop/element_map.cuh"

namespace tadpole::cuda {
namespace {

template <typename T>
struct Copy {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;

  __device__ void operator()() const {
    grid.for_each<kLength>(
        [&](int64_t at, int count) { to.write(at, count, from.read<T, kLength>(at, count)); });
  }

  PacketGrid grid;
  Operand to;
  Operand from;
};

template <typename T>
struct Fill {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      to.write(at, count, packet_of<T, kLength>([&](int /*n*/) { return value; }));
    });
  }

  PacketGrid grid;
  Operand to;
  T value;
};

struct Convert {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = 4;

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      Packet<uint64_t, kLength> bits{};
      on_width(size_of(from_type), [&]<typename T>(T) {
        const auto packet = from.read<T, kLength>(at, count);
        bits = packet_of<uint64_t, kLength>([&](int n) { return packet[n]; });
      });
      bits = packet_of<uint64_t, kLength>([&](int n) { return convert_bits(bits[n], from_type, to_type); });
      on_width(size_of(to_type), [&]<typename T>(T) {
        to.write(at, count, packet_of<T, kLength>([&](int n) { return static_cast<T>(bits[n]); }));
      });
    });
  }

  PacketGrid grid;
  Operand to;
  Operand from;
  DataType to_type;
  DataType from_type;
};

}  // namespace

void copy(const NDArray& from, const NDArray& to) {
  if (to.size() == 0 || (from.dtype() == to.dtype() && same_elements(from, to))) return;
  const ElementMap map({&to, &from});
  if (from.dtype() != to.dtype())
    return map.run<Convert>(map.operand(0), map.operand(1), to.dtype(), from.dtype());
  with_width(to.item_size(), [&]<typename T>(T) { map.run<Copy<T>>(map.operand(0), map.operand(1)); });
}

void fill(uint64_t bits, const NDArray& out) {
  if (out.size() == 0) return;
  const ElementMap map({&out});
  with_width(out.item_size(), [&]<typename T>(T) { map.run<Fill<T>>(map.operand(0), static_cast<T>(bits)); });
}

}  // namespace tadpole::cuda
