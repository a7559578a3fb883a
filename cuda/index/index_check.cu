#include "cuda/index/index_check.h"

#include "cuda/index/index_offsets.cuh"
#include "cuda/runtime/faults.cuh"

namespace tadpole::cuda {
namespace {

struct IndexList {
  IndexList(const NDArray& array, const Shape& limits)
      : indices(array), size(array.size()), type(array.dtype()), parts(limits.rank()) {
    std::ranges::copy(limits, bounds);
  }

  __device__ __forceinline__ int64_t value(int64_t position) const {
    return read_index(indices.data() + indices.walk().offset(position), type);
  }
  __device__ __forceinline__ int64_t bound(int64_t position) const {
    return bounds[parts(position).remainder];
  }
  __device__ __forceinline__ bool is_bad(int64_t position) const {
    return position_of(value(position), bound(position), is_signed_integer(type)) < 0;
  }
  __device__ __forceinline__ void describe(int64_t position, IndexFault& fault) const {
    fault.type = type;
    fault.position = position;
    fault.value = value(position);
    fault.bound = bound(position);
  }

  Operand indices;
  int64_t size;
  DataType type;
  Divider parts;
  int64_t bounds[kMaxRank] = {};
};

}  // namespace

void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved, OnFailure on_failure,
                          FunctionRef<void(int32_t* seen_bad)> work) {
  if (indices.size() == 0) return work(nullptr);
  with_checked(IndexList(indices, bounds), indices.shape(), moved != 0, on_failure, work);
}

}  // namespace tadpole::cuda
