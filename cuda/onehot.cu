// onehot, and hardmax, which is the onehot of an argmax.
#include "cuda/binary.h"
#include "cuda/helpers.h"
#include "cuda/launch.cuh"
#include "cuda/picker.cuh"
#include "cuda/scalar_bits.h"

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

void write_onehot(const NDArray& indices, int axis, uint64_t on, uint64_t off, bool wrap_negative,
                  const NDArray& out) {
  if (out.size() == 0) return;
  fill(off, out);
  launch(MarkIndices{Operand(indices), indices.dtype(), indices.size(),
                     wrap_negative && is_signed_integer(indices.dtype()), out.shape()[axis],
                     Divider(element_count(out.shape().axes(axis + 1, out.rank()))), out.bytes(),
                     out.item_size(), on},
         indices.size());
}

}  // namespace

void onehot(const NDArray& indices, int axis, const NDArray& on, const NDArray& off, bool wrap_negative,
            const NDArray& out, int64_t /*other_traffic*/) {
  write_onehot(indices, axis, scalar_bits(on), scalar_bits(off), wrap_negative, out);
}

void hardmax(const NDArray& x, int axis, bool all_ties, const NDArray& one, const NDArray& out) {
  if (out.size() == 0) return;
  const NDArray best = NDArray::empty(DataType::kInt64, splice(x.shape(), axis, axis + 1, {1}), x.device());
  if (!all_ties) {
    cuda::arg_extreme(x, axis, Ranking::kLargest, false, best);
    return write_onehot(best, axis, scalar_bits(one), 0, false, out);
  }
  const NDArray maxima = NDArray::empty(x.dtype(), best.shape(), x.device());
  cuda::top_k(x, axis, false, true, maxima, best);
  mark_ties(x, maxima, scalar_bits(one), out);
}

}  // namespace tadpole::cuda
