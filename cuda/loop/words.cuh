#pragma once

#include <cuda_runtime.h>

#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// The keys or the values of sort_by_key, as a kernel sees them: a vector of uint32 or uint64.
class Words {
 public:
  explicit Words(const NDArray& array) : data_(array.bytes()), wide_(array.item_size() == 8) {}

  __device__ __forceinline__ int64_t operator[](int64_t at) const {
    return wide_ ? reinterpret_cast<const int64_t*>(data_)[at] : reinterpret_cast<const uint32_t*>(data_)[at];
  }

  template <typename T>
  __device__ __forceinline__ void set(int64_t at, T word) const {
    if (wide_) {
      reinterpret_cast<uint64_t*>(data_)[at] = static_cast<uint64_t>(word);
    } else {
      reinterpret_cast<uint32_t*>(data_)[at] = static_cast<uint32_t>(word);
    }
  }

 private:
  std::byte* data_;
  bool wide_;
};

}  // namespace tadpole::cuda
