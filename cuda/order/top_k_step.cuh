// A TopKStep as its kernels see it.
#pragma once

#include <type_traits>

#include "cuda/loop/packet.cuh"
#include "cuda/order/top_k_step.h"
#include "cuda/runtime/launch.cuh"

namespace tadpole::cuda {

/// KeyRule's key made unsigned, in a whole register.
template <typename Bits>
using UnsignedKey = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;

template <typename Bits>
__device__ __forceinline__ UnsignedKey<Bits> unsigned_key(const KeyRule& rule, Bits bits) {
  constexpr auto kSign = static_cast<Bits>(Bits{1} << (8 * sizeof(Bits) - 1));
  return static_cast<Bits>(static_cast<Bits>(rule.key_of(bits)) ^ kSign);
}

/// Asks once what the type is: each branch tells the compiler which of key_of's cases to keep.
template <typename Bits, int N>
__device__ __forceinline__ Packet<UnsignedKey<Bits>, N> unsigned_keys(KeyRule rule,
                                                                      const Packet<Bits, N>& run) {
  const auto keys = [&] {
    return packet_of<UnsignedKey<Bits>, N>([&](int n) { return unsigned_key(rule, run[n]); });
  };
  if (sizeof(Bits) == 1 ? rule.is_bool : rule.is_float()) return keys();
  rule.is_bool = false;
  rule.infinity = 0;
  return keys();
}

/// Evenly spaced elements.
template <typename T>
struct Line {
  __device__ __forceinline__ T& operator[](int64_t position) const {
    return *reinterpret_cast<T*>(first + position * step);
  }

  /// How many elements come between the aligned address before the line and its start.
  __device__ __forceinline__ int skew() const {
    const auto past_aligned = static_cast<int>(reinterpret_cast<uintptr_t>(first) % kPacketBytes / sizeof(T));
    return step == sizeof(T) ? past_aligned : 0;
  }

  std::byte* first;
  int64_t step;
};

/// The lines along an array's last axis.
class Lines {
 public:
  Lines() = default;
  explicit Lines(const NDArray& array)
      : data_(array.bytes()),
        step_(array.shape()[array.rank() - 1] > 1 ? array.strides()[array.rank() - 1] * array.item_size()
                                                  : 0),
        starts_(OffsetGrid(array, axis_range(0, array.rank() - 1))) {}

  constexpr bool exist() const { return data_ != nullptr; }

  template <typename T>
  __device__ __forceinline__ Line<T> line(int64_t row, int64_t from) const {
    return {data_ + starts_.offset(row) + from * step_, step_};
  }

 private:
  std::byte* data_ = nullptr;
  int64_t step_ = 0;
  Walk starts_;
};

/// The keys of N consecutive positions. Those outside the piece are 0, and their bits of `present` are clear.
template <typename Bits, int N>
struct KeyRun {
  Packet<UnsignedKey<Bits>, N> keys;
  uint32_t present;
};

template <typename Bits>
struct Piece {
  /// For a piece whose positions fit in an int.
  template <int N>
  __device__ __forceinline__ KeyRun<Bits, N> read(const KeyRule& rule, int first) const {
    using Run = Packet<Bits, N>;
    const auto below = [&](int end) { return (1U << std::clamp(end - first, 0, N)) - 1; };
    const uint32_t present = below(static_cast<int>(length)) & ~below(0);
    if (present == 0) return {};
    const bool whole = present == (1U << N) - 1;
    const std::byte* address = x.first + first * x.step;
    Run run;
    if (whole && x.step == sizeof(Bits) && reinterpret_cast<uintptr_t>(address) % alignof(Run) == 0) {
      run = *reinterpret_cast<const Run*>(address);
    } else {
#pragma unroll
      for (int n = 0; n < N; ++n, address += x.step) {
        run[n] = (present >> n & 1) != 0 ? *reinterpret_cast<const Bits*>(address) : Bits{0};
      }
    }
    auto keys = unsigned_keys(rule, run);
    if (!whole)
      keys = packet_of<UnsignedKey<Bits>, N>([&](int n) { return (present >> n & 1) != 0 ? keys[n] : 0; });
    return {keys, present};
  }

  Line<Bits> x;
  int64_t row;
  int64_t number;  ///< Among the pieces of its row.
  int64_t start;
  int64_t length;
};

/// Writes the winners of a piece to the outputs.
template <typename Bits>
struct WinnerWriter {
  __device__ __forceinline__ void put(int64_t place, int64_t position) const {
    const int64_t label = labels != nullptr ? labels[first_label + position] : first_label + position;
    if (values.first != nullptr) values[place] = x[position];
    if (indices.first != nullptr) indices[place] = label;
  }

  Line<Bits> x;
  Line<Bits> values;
  Line<int64_t> indices;
  const int64_t* labels;
  int64_t first_label;
};

/// A task is one piece of one row. Consecutive tasks are in consecutive rows.
class TopKTasks {
 public:
  TopKTasks(const TopKStep& step, int64_t pieces)
      : rule_(step.x.dtype(), step.order),
        count_(step.rows() * pieces),
        k_(step.k),
        by_rows_(step.rows()),
        short_piece_(step.length() / pieces),
        long_pieces_(step.length() % pieces),
        labels_(step.labels ? step.labels->data<int64_t>() : nullptr),
        labels_per_row_(step.labels ? step.length() : step.labels_per_row),
        x_(step.x),
        values_(step.values ? Lines(*step.values) : Lines()),
        indices_(step.indices ? Lines(*step.indices) : Lines()) {}

  constexpr const KeyRule& rule() const { return rule_; }
  constexpr int64_t count() const { return count_; }
  constexpr int64_t k() const { return k_; }

  template <typename Bits>
  __device__ __forceinline__ Piece<Bits> piece(int64_t task) const {
    const auto [number, row] = by_rows_(task);
    const bool is_long = number < long_pieces_;
    const int64_t start = number * short_piece_ + (is_long ? number : long_pieces_);
    return {x_.line<Bits>(row, start), row, number, start, short_piece_ + (is_long ? 1 : 0)};
  }

  template <typename Bits>
  __device__ __forceinline__ WinnerWriter<Bits> writer(const Piece<Bits>& piece) const {
    const int64_t place = piece.number * k_;
    return {piece.x, values_.exist() ? values_.line<Bits>(piece.row, place) : Line<Bits>{},
            indices_.exist() ? indices_.line<int64_t>(piece.row, place) : Line<int64_t>{}, labels_,
            piece.row * labels_per_row_ + piece.start};
  }

 private:
  KeyRule rule_;
  int64_t count_;
  int64_t k_;
  Divider by_rows_;
  int64_t short_piece_;
  int64_t long_pieces_;
  const int64_t* labels_;
  int64_t labels_per_row_;
  Lines x_;
  Lines values_;
  Lines indices_;
};

}  // namespace tadpole::cuda
