#include "cuda/helpers.h"
#include "cuda/index/index_offsets.cuh"
#include "cuda/runtime/launch.cuh"
#include "helpers/common/scalar_bits.h"

namespace tadpole::cuda {
namespace {

/// The output is [outer, depth, inner].
struct MarkIndices {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    for_each_item(count, [&](int64_t item) {
      const int64_t hot =
          position_of(read_index(indices.data() + indices.walk().offset(item), type), depth, wraps);
      if (hot < 0) return;
      const Division place = inner(item);
      const int64_t at = (place.quotient * depth + hot) * inner.divisor() + place.remainder;
      on_width(width, [&]<typename T>(T) { reinterpret_cast<T*>(out)[at] = static_cast<T>(on); });
    });
  }

  Operand indices;
  DataType type;
  int64_t count;
  bool wraps;
  int64_t depth;
  Divider inner;
  std::byte* out;
  int64_t width;
  uint64_t on;
};

}  // namespace

void onehot(const NDArray& indices, int axis, const NDArray& on, const NDArray& off, bool wrap_negative,
            const NDArray& out, int64_t /*other_traffic*/) {
  if (out.size() == 0) return;
  fill(scalar_bits(off), out);
  launch(MarkIndices{.indices = Operand(indices),
                     .type = indices.dtype(),
                     .count = indices.size(),
                     .wraps = wrap_negative && is_signed_integer(indices.dtype()),
                     .depth = out.shape()[axis],
                     .inner = Divider(element_count(out.shape().axes(axis + 1, out.rank()))),
                     .out = out.bytes(),
                     .width = out.item_size(),
                     .on = scalar_bits(on)},
         indices.size());
}

}  // namespace tadpole::cuda
