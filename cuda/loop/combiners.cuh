// How two elements combine, for arithmetic and scatters. A combiner holds its running value in `Running`.
#pragma once

#include "cuda/loop/convert.cuh"
#include "cuda/loop/packet.cuh"
#include "helpers/common/reduction.h"
#include "helpers/common/sort_key.h"

namespace tadpole::cuda {

/// Assignment, min and max of every type, and all that integers and bools do.
template <typename T>
class BitsCombiner {
 public:
  using Stored = T;
  using Running = T;

  BitsCombiner(DataType type, Reduction reduction)
      : rule_(type, reduction == Reduction::kMin ? SortOrder::kSmallestOrNaN : SortOrder::kLargest),
        reduction_(reduction) {}

  __device__ __forceinline__ T start(T bits) const {
    return sizeof(T) == 1 && rule_.is_bool && reduction_ != Reduction::kAssign ? T{bits != 0} : bits;
  }
  __device__ __forceinline__ T term(T bits) const {
    return reduction_ == Reduction::kSub ? static_cast<T>(0U - bits) : start(bits);
  }
  __device__ __forceinline__ T operator()(T old, T next) const {
    switch (reduction_) {
      case Reduction::kAssign:
        return next;
      case Reduction::kAdd:
      case Reduction::kSub:
        return start(static_cast<T>(old + next));
      case Reduction::kMul:
        return static_cast<T>((old + 0U) * next);
      case Reduction::kMin:
      case Reduction::kMax:
        return rule_.key_of(next) > rule_.key_of(old) ? next : old;
      case Reduction::kMean:
        break;  // the averagers do this
    }
    __builtin_unreachable();
  }
  __device__ __forceinline__ T finish(T value) const { return value; }

 private:
  KeyRule rule_;
  Reduction reduction_;
};

/// Sums and products of floats. A difference adds the negated term, so that terms may be combined with each
/// other.
template <typename T>
class FloatCombiner {
 public:
  using Stored = T;
  using Running = std::conditional_t<sizeof(T) == 8, double, float>;

  FloatCombiner(DataType type, Reduction reduction)
      : is_bfloat16_(type == DataType::kBFloat16), reduction_(reduction) {}

  __device__ __forceinline__ Running start(T bits) const {
    if constexpr (sizeof(T) == 2) {
      return float_of(bits, half_type());
    } else {
      return std::bit_cast<Running>(bits);
    }
  }
  __device__ __forceinline__ Running term(T bits) const {
    return reduction_ == Reduction::kSub ? -start(bits) : start(bits);
  }
  __device__ __forceinline__ Running operator()(Running old, Running next) const {
    switch (reduction_) {
      case Reduction::kAdd:
      case Reduction::kSub:
        return old + next;
      case Reduction::kMul:
        return old * next;
      case Reduction::kAssign:
      case Reduction::kMin:
      case Reduction::kMax:
      case Reduction::kMean:
        break;  // BitsCombiner and the averagers do these
    }
    __builtin_unreachable();
  }
  __device__ __forceinline__ T finish(Running value) const {
    if constexpr (sizeof(T) == 2) {
      return static_cast<T>(bits_of(value, half_type()));
    } else {
      return std::bit_cast<T>(value);
    }
  }

 private:
  constexpr DataType half_type() const { return is_bfloat16_ ? DataType::kBFloat16 : DataType::kFloat16; }

  bool is_bfloat16_;
  Reduction reduction_;
};

/// Calls use(combiner).
template <typename Use>
void with_combiner(DataType type, Reduction reduction, const Use& use) {
  const bool rounds = is_float(type) && is_arithmetic(reduction);
  with_width(size_of(type), [&]<typename T>(T) {
    if constexpr (sizeof(T) > 1) {
      if (rounds) return use(FloatCombiner<T>(type, reduction));
    }
    use(BitsCombiner<T>(type, reduction));
  });
}

}  // namespace tadpole::cuda
