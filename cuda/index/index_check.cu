#include "cuda/index/index_check.h"

#include <exception>

#include "cuda/index/index_offsets.cuh"
#include "cuda/runtime/devices.h"
#include "cuda/runtime/launch.cuh"
#include "cuda/runtime/loan.h"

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
      if (list.is_bad(position)) fault->seen = 1;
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

IndexFault* new_pinned_fault() {
  const RelaxedCapture relaxed;
  void* address = nullptr;
  check(cudaHostAlloc(&address, sizeof(IndexFault), cudaHostAllocMapped), "allocate pinned memory");
  return static_cast<IndexFault*>(address);
}

/// A record in pinned host memory, which kernels write directly. It needs no fill and no copy back.
class HostFault {
 public:
  HostFault() { *get() = {}; }
  HostFault(const HostFault&) = delete;
  HostFault& operator=(const HostFault&) = delete;

  /// After an exception, queued kernels could still write the record during its next loan.
  ~HostFault() {
    if (std::uncaught_exceptions() == outer_exceptions_) return;
    const RelaxedCapture relaxed;
    succeeded(cudaStreamSynchronize(current_stream()));
  }

  IndexFault* get() const { return loan_.get(); }

  void throw_if_seen(const NDArray& indices, const IndexList& list) const {
    wait_for_stream();
    if (get()->seen == 0) return;
    describe_first_bad(indices, list, get());
    wait_for_stream();
    fail_index(indices.shape(), get()->position, get()->type, get()->value, get()->bound);
  }

 private:
  Loan<IndexFault*, new_pinned_fault> loan_;
  int outer_exceptions_ = std::uncaught_exceptions();
};

}  // namespace

void with_checked_indices(const NDArray& indices, const Shape& bounds, int64_t moved, OnFailure on_failure,
                          FunctionRef<void(int32_t* seen_bad)> work) {
  if (indices.size() == 0) return work(nullptr);
  const IndexList list(indices, bounds);
  if (IndexFault* deferred = deferred_fault()) {
    if (moved == 0) launch(CheckAll{list, deferred}, list.size);
    work(&deferred->seen);
    return describe_first_bad(indices, list, deferred);
  }

  require_no_capture("checking indices outside deferred mode");
  const HostFault fault;
  if (on_failure == OnFailure::kKeepOutput || moved == 0) {
    launch(CheckAll{list, fault.get()}, list.size);
    fault.throw_if_seen(indices, list);
    return work(nullptr);  // it is still queued when the loan ends, so it must not know the record
  }
  work(&fault.get()->seen);
  fault.throw_if_seen(indices, list);
}

}  // namespace tadpole::cuda
