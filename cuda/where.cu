// where, and select, whose row mask is a cond that repeats along the other axes.
#include "cuda/convert.cuh"
#include "cuda/element_map.cuh"
#include "cuda/helpers.h"

namespace tadpole::cuda {
namespace {

/// Halves become float32 as they are read. Other types are converted beforehand.
bool is_read_as_it_is(DataType type, DataType result) {
  return type == result || (result == DataType::kFloat32 && is_float(type));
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

}  // namespace

void where(const NDArray& cond, const NDArray& x, const NDArray& y, const NDArray& out) {
  if (out.size() == 0) return;
  const auto readable = [&](const NDArray& side) {
    return is_read_as_it_is(side.dtype(), out.dtype()) ? side : converted(side, out.dtype());
  };
  const NDArray mask = as_mask(cond);
  const NDArray if_true = readable(x);
  const NDArray if_false = readable(y);
  const ElementMap map({&out, &mask, &if_true, &if_false});
  with_width(out.item_size(), [&]<typename T>(T) {
    map.run<Where<T>>(map.operand(0), map.operand(1), map.operand(2), map.operand(3), if_true.dtype(),
                      if_false.dtype());
  });
}

void select(const NDArray& cond, const NDArray& x, const NDArray& y, int axis, const NDArray& out) {
  if (out.size() == 0) return;
  if (cond.shape() == x.shape()) return cuda::where(cond, x, y, out);
  Shape mask_shape;
  for (int next = axis; next < out.rank(); ++next) mask_shape.push_back(next == axis ? cond.size() : 1);
  cuda::where(cond.reshape(mask_shape), x, y, out);
}

}  // namespace tadpole::cuda
