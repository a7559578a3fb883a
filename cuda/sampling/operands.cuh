// The operands of the sampling ops, as their kernels read them.
#pragma once

#include "cuda/helpers.h"
#include "cuda/index/index_offsets.cuh"

namespace tadpole::cuda {

/// Calls use(T{}) with the float type T. All threads branch alike, so one kernel serves every type.
template <typename Use>
__device__ __forceinline__ void on_float_type(DataType type, const Use& use) {
  if (type == DataType::kFloat32) return use(float{});
  if (type == DataType::kFloat16) return use(Float16{});
  if (type == DataType::kBFloat16) return use(BFloat16{});
  use(double{});
}

/// The rows of an array along its last axis.
class Rows {
 public:
  struct Row {
    template <typename T>
    __device__ __forceinline__ T& at(int64_t position) const {
      return *reinterpret_cast<T*>(data + position * step);
    }

    std::byte* data;
    int64_t step;
  };

  explicit Rows(const NDArray& array) : step_(array.strides().back() * array.item_size()) {
    if (array.size() != 0) heads_ = Operand(array.slice(array.rank() - 1, 0, 1));
  }

  __device__ __forceinline__ Row operator[](int64_t row) const {
    return {heads_.data() + heads_.walk().offset(row), step_};
  }

 private:
  Operand heads_;
  int64_t step_;
};

/// Evenly spaced numbers of any type, or none. A kernel's arguments have room for only four Walks.
struct Numbers {
  /// The type is an integer. The large values of uint64 look negative.
  __device__ __forceinline__ int64_t integer(int64_t position, int64_t otherwise = 0) const {
    return data == nullptr ? otherwise : read_index(data + position * step, type);
  }

  __device__ __forceinline__ double real(int64_t position, double otherwise = 0) const {
    if (data == nullptr) return otherwise;
    uint64_t bits = 0;
    on_width(size_of(type),
             [&]<typename T>(T) { bits = *reinterpret_cast<const T*>(data + position * step); });
    return std::bit_cast<double>(convert_bits(bits, type, DataType::kFloat64));
  }

  const std::byte* data = nullptr;
  int64_t step = 0;
  int64_t size = 0;
  DataType type = DataType::kFloat64;
};

/// An optional input as Numbers in C order. It is copied if its elements are not evenly spaced.
class FlatInput {
 public:
  explicit FlatInput(const NDArray* array) {
    if (array == nullptr || array->size() == 0) return;
    const std::optional<int64_t> step = OffsetGrid(*array, axis_range(0, array->rank())).uniform_step();
    array_ = step ? *array : NDArray::empty(array->dtype(), array->shape(), array->device());
    if (!step) cuda::copy(*array, array_);
    numbers_ = {array_.bytes(), step.value_or(array->item_size()), array->size(), array->dtype()};
  }

  const Numbers& numbers() const { return numbers_; }

 private:
  NDArray array_;
  Numbers numbers_;
};

}  // namespace tadpole::cuda
