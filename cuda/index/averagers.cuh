// The combiners of a scatter's mean. They end with mean(sum, terms) where the others have finish(value).
#pragma once

#include "cuda/loop/combiners.cuh"
#include "helpers/common/mean.h"

namespace tadpole::cuda {

template <typename T>
class IntegerAverager {
 public:
  using Stored = T;
  using Running = IntegerSum;

  explicit IntegerAverager(DataType type)
      : sign_bit_(is_signed_integer(type) ? uint64_t{1} << (8 * sizeof(T) - 1) : 0) {}

  __device__ __forceinline__ Running start(T bits) const { return Running::of(bits ^ sign_bit_); }
  __device__ __forceinline__ Running term(T bits) const { return start(bits); }
  __device__ __forceinline__ Running operator()(Running old, Running next) const { return old + next; }
  __device__ __forceinline__ T mean(Running sum, int64_t terms) const {
    return static_cast<T>(sum.mean(terms) ^ sign_bit_);
  }

 private:
  uint64_t sign_bit_;
};

template <typename T>
class FloatAverager {
 public:
  using Stored = T;
  using Running = FloatSum<typename FloatCombiner<T>::Running>;

  explicit FloatAverager(DataType type) : floats_(type, Reduction::kAdd) {}

  __device__ __forceinline__ Running start(T bits) const { return Running::of(floats_.start(bits)); }
  __device__ __forceinline__ Running term(T bits) const { return start(bits); }
  __device__ __forceinline__ Running operator()(Running old, Running next) const { return old + next; }
  __device__ __forceinline__ T mean(Running sum, int64_t terms) const {
    return floats_.finish(sum.mean(terms));
  }

 private:
  FloatCombiner<T> floats_;
};

/// Calls use(averager). The type is not bool.
template <typename Use>
void with_averager(DataType type, const Use& use) {
  with_width(size_of(type), [&]<typename T>(T) {
    if constexpr (sizeof(T) > 1) {
      if (is_float(type)) return use(FloatAverager<T>(type));
    }
    use(IntegerAverager<T>(type));
  });
}

}  // namespace tadpole::cuda
