#include "cuda/index_check.h"

#include "cuda/helpers.h"
#include "cuda/launch.cuh"
#include "cuda/picker.cuh"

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

  Operand indices;
  int64_t size;
  DataType type;
  Divider parts;
  int64_t bounds[kMaxRank] = {};
};

struct CheckAll {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    for_each_item(list.size, [&](int64_t position) {
      if (list.is_bad(position)) atomicOr(&fault->seen, 1);
    });
  }

  IndexList list;
  IndexFault* fault;
};

/// One block, which returns at once unless the call has met a bad index.
struct DescribeFirstBad {
  static constexpr int kThreads = 1024;
  struct Shared {
    unsigned long long first;  // NOLINT(google-runtime-int): the type of atomicMin
  };

  __device__ void operator()() const {
    if (fault->seen == 0) return;
    auto& first = shared_memory<Shared>().first;
    if (threadIdx.x == 0) first = INT64_MAX;
    __syncthreads();
    int64_t position = threadIdx.x;
    while (position < list.size && !list.is_bad(position)) position += kThreads;
    if (position < list.size) atomicMin(&first, static_cast<decltype(Shared::first)>(position));
    __syncthreads();
    if (threadIdx.x != 0) return;
    fault->seen = 0;
    if (fault->described != 0) return;
    // If the indices have changed meanwhile, none may be bad any more.
    position = first < INT64_MAX ? static_cast<int64_t>(first) : 0;
    *fault = call;
    fault->position = position;
    fault->value = list.value(position);
    fault->bound = list.bound(position);
  }

  IndexList list;
  IndexFault call;
  IndexFault* fault;
};

void describe_first_bad(const NDArray& indices, const IndexList& list, IndexFault* fault) {
  IndexFault call{};
  call.described = 1;
  current_op().copy(call.op, IndexFault::kNameBytes - 1);
  call.type = indices.dtype();
  call.rank = indices.rank();
  std::ranges::copy(indices.shape(), call.shape);
  launch(DescribeFirstBad{list, call, fault}, 1);
}

void throw_if_seen(const NDArray& indices, const IndexList& list, IndexFault* fault) {
  constexpr const char* kPurpose = "checking indices outside deferred mode";
  IndexFault found{};
  read_back(&found.seen, fault, sizeof(found.seen), kPurpose);
  if (found.seen == 0) return;
  describe_first_bad(indices, list, fault);
  read_back(&found, fault, sizeof(found), kPurpose);
  helpers::fail_index(indices.shape(), found.position, found.type, found.value, found.bound);
}

}  // namespace

void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved,
                          helpers::OnFailure on_failure, FunctionRef<void(int32_t* seen_bad)> work) {
  if (indices.size() == 0) return work(nullptr);
  const IndexList list(indices, bounds);
  if (IndexFault* deferred = deferred_fault()) {
    if (moved == 0) launch(CheckAll{list, deferred}, list.size);
    work(&deferred->seen);
    return describe_first_bad(indices, list, deferred);
  }

  const NDArray storage = NDArray::empty(DataType::kUInt8, {sizeof(IndexFault)}, indices.device());
  auto* fault = reinterpret_cast<IndexFault*>(storage.bytes());
  fill(0, storage);
  const bool checks_first = on_failure == helpers::OnFailure::kKeepOutput || moved == 0;
  if (checks_first) {
    launch(CheckAll{list, fault}, list.size);
    throw_if_seen(indices, list, fault);
  }
  work(&fault->seen);
  if (!checks_first) throw_if_seen(indices, list, fault);
}

}  // namespace tadpole::cuda
