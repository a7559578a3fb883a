// An array's elements in the type that they are combined in: float, double, or uint64_t for all integers.
#pragma once

#include "cuda/loop/convert.cuh"
#include "cuda/loop/packet.cuh"

namespace tadpole::cuda {

/// The consecutive elements that a lane takes at once.
inline constexpr int kRunLength = 8;

template <typename Running>
using Run = Packet<Running, kRunLength>;

template <typename Running, typename Combine>
__device__ __forceinline__ Running fold_pairwise(const Run<Running>& run, const Combine& combine) {
  static_assert(kRunLength == 8);
  return combine(combine(combine(run[0], run[1]), combine(run[2], run[3])),
                 combine(combine(run[4], run[5]), combine(run[6], run[7])));
}

constexpr DataType running_type(DataType type) {
  if (!is_float(type)) return DataType::kUInt64;
  return type == DataType::kFloat64 ? type : DataType::kFloat32;
}

/// Calls use(Running{}).
template <typename Use>
void with_running_type(DataType type, const Use& use) {
  if (!is_float(type)) return use(uint64_t{});
  if (type == DataType::kFloat64) return use(double{});
  use(float{});
}

/// The array's type is a run-time value, so one kernel serves all that have this running type.
template <typename Running>
class Terms {
 public:
  Terms() = default;
  explicit Terms(const NDArray& array)
      : elements_(array.size() != 0 ? Operand(array) : Operand()), type_(array.dtype()) {}

  constexpr bool exist() const { return elements_.data() != nullptr; }

  /// Those past `count` are `filler`.
  __device__ __forceinline__ Run<Running> read(int64_t position, int count, Running filler) const {
    Run<Running> run{};
    if (count > 0) {
      on_stored([&]<typename Stored>(Stored) {
        const auto stored = elements_.read<Stored, kRunLength>(position, count);
        run = packet_of<Running, kRunLength>([&](int n) { return widened(stored[n]); });
      });
    }
    return packet_of<Running, kRunLength>([&](int n) { return n < count ? run[n] : filler; });
  }

  __device__ __forceinline__ void write(int64_t position, int count, const Run<Running>& run) const {
    if (count == 0) return;
    on_stored([&]<typename Stored>(Stored) {
      elements_.write(position, count,
                      packet_of<Stored, kRunLength>([&](int n) { return narrowed<Stored>(run[n]); }));
    });
  }

  __device__ __forceinline__ void set(int64_t position, Running value) const {
    std::byte* const address = elements_.data() + elements_.walk().offset(position);
    on_stored(
        [&]<typename Stored>(Stored) { *reinterpret_cast<Stored*>(address) = narrowed<Stored>(value); });
  }

 private:
  /// Calls use(Stored{}), with the running type itself or the bits of a narrower one.
  template <typename Use>
  __device__ __forceinline__ void on_stored(const Use& use) const {
    if constexpr (std::is_integral_v<Running>) {
      on_width(size_of(type_), use);
    } else {
      if constexpr (std::is_same_v<Running, float>) {
        if (type_ != DataType::kFloat32) return use(uint16_t{});
      }
      use(Running{});
    }
  }

  template <typename Stored>
  __device__ __forceinline__ Running widened(Stored stored) const {
    if constexpr (std::is_same_v<Stored, Running>) {
      return stored;
    } else if constexpr (std::is_same_v<Running, float>) {
      return float_of(stored, type_);
    } else {
      if (sizeof(Stored) == 1 && type_ == DataType::kBool) return stored != 0 ? 1 : 0;
      return is_signed_integer(type_) ? static_cast<Running>(static_cast<std::make_signed_t<Stored>>(stored))
                                      : stored;
    }
  }

  template <typename Stored>
  __device__ __forceinline__ Stored narrowed(Running value) const {
    if constexpr (std::is_same_v<Running, float> && !std::is_same_v<Stored, float>) {
      return static_cast<Stored>(bits_of(value, type_));
    } else {
      return static_cast<Stored>(value);
    }
  }

  Operand elements_;
  DataType type_ = dtype_of<Running>();
};

}  // namespace tadpole::cuda
