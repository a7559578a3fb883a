#include "cuda/helpers.h"
#include "cuda/loop/element_map.cuh"
#include "helpers/common/scalar_bits.h"

namespace tadpole::cuda {
namespace {

struct PadAxis {
  /// The position in x behind one of the output; negative for the constant.
  __device__ __forceinline__ int64_t source(int64_t position, Padding padding) const {
    const int64_t at = position - before;
    if (static_cast<uint64_t>(at) < static_cast<uint64_t>(length)) return at;
    switch (padding) {
      case Padding::kConstant:
        return -1;
      case Padding::kEdge:
        return at < 0 ? 0 : length - 1;
      case Padding::kReflect:
      case Padding::kSymmetric:
      case Padding::kWrap:
        break;
    }
    const int64_t phase = period(at < 0 ? -at - 1 : at).remainder;
    const int64_t forward = at < 0 ? period.divisor() - 1 - phase : phase;
    return forward < length ? forward : period.divisor() - forward - (padding == Padding::kSymmetric ? 1 : 0);
  }

  Divider padded;
  Divider period;
  int64_t before;
  int64_t length;
  int64_t step;
};

template <typename T>
struct Pad {
  static constexpr int kThreads = kMapThreads;
  static constexpr int kLength = kPacketLength<T>;

  /// The row of x behind one of the output; null for the constant.
  __device__ __forceinline__ const std::byte* source_row(int64_t row) const {
    const std::byte* source = x;
#pragma unroll 1
    for (int axis = 1; axis < rank; ++axis) {
      const auto [outer, position] = axes[axis].padded(row);
      const int64_t found = axes[axis].source(position, padding);
      if (found < 0) return nullptr;
      source += found * axes[axis].step;
      row = outer;
    }
    return source;
  }

  __device__ void operator()() const {
    grid.for_each<kLength>([&](int64_t at, int count) {
      const PadAxis& inner = axes[0];
      const Division start = inner.padded(at);
      int64_t row = start.quotient;
      int64_t col = start.remainder;
      const std::byte* source = source_row(row);
      Packet<T, kLength> packet{};
      if (source != nullptr && col >= inner.before && col + kLength <= inner.before + inner.length) {
        source += (col - inner.before) * inner.step;
        if (inner.step == sizeof(T) && reinterpret_cast<uintptr_t>(source) % kPacketBytes == 0) {
          packet = *reinterpret_cast<const Packet<T, kLength>*>(source);
        } else {
          packet = packet_of<T, kLength>(
              [&](int n) { return *reinterpret_cast<const T*>(source + n * inner.step); });
        }
      } else {
        for_each_element(packet, count, [&](T& element) {
          if (col == inner.padded.divisor()) {
            col = 0;
            source = source_row(++row);
          }
          const int64_t found = inner.source(col++, padding);
          element = source != nullptr && found >= 0 ? *reinterpret_cast<const T*>(source + found * inner.step)
                                                    : value;
        });
      }
      out.write(at, count, packet);
    });
  }

  PacketGrid grid;
  Operand out;
  const std::byte* x;
  Padding padding;
  T value;
  int rank = 0;
  PadAxis axes[kMaxRank] = {};  ///< The innermost is first.
};

}  // namespace

void pad(const NDArray& x, const Shape& before, Padding padding, const NDArray& value, const NDArray& out) {
  if (x.size() == 0) return fill(scalar_bits(value), out);
  if (x.size() == out.size()) return cuda::copy(x, out);
  with_width(out.item_size(), [&]<typename T>(T) {
    Pad<T> kernel{
        {out.size(), Pad<T>::kLength}, Operand(out), x.bytes(), padding, static_cast<T>(scalar_bits(value))};
    for (int axis = out.rank() - 1; axis >= 0; --axis) {
      int64_t length = x.shape()[axis];
      int64_t padded = out.shape()[axis];
      int64_t step = x.strides()[axis] * x.item_size();
      if (padded == 1) continue;
      if (kernel.rank > 0 && padded == length) {
        const PadAxis& inner = kernel.axes[kernel.rank - 1];
        if (inner.length == inner.padded.divisor() && step == inner.step * inner.length) {
          padded = length *= inner.length;
          step = inner.step;
          --kernel.rank;
        }
      }
      kernel.axes[kernel.rank++] = {Divider(padded),
                                    Divider(std::max<int64_t>(period_of(padding, length), 1)), before[axis],
                                    length, step};
    }
    launch(kernel, kernel.grid.packets());
  });
}

}  // namespace tadpole::cuda
