// Checks of values that lie on the device. A `List` of them has a `size`, and two device functions:
// is_bad(position), and describe(position, fault), which fills in what the message needs.
#pragma once

#include <exception>

#include "array/function_ref.h"
#include "cuda/runtime/devices.h"
#include "cuda/runtime/launch.cuh"
#include "cuda/runtime/loan.h"
#include "helpers/common/operations.h"

namespace tadpole::cuda {

template <typename List>
struct CheckAll {
  static constexpr int kThreads = 256;

  __device__ void operator()() const {
    for_each_item(list.size, [&](int64_t position) {
      if (list.is_bad(position)) fault->seen = 1;
    });
  }

  List list;
  IndexFault* fault;
};

/// One block, which returns at once unless the call has met a bad value.
template <typename List>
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
    // If the values have changed meanwhile, none may be bad any more.
    position = first < INT64_MAX ? static_cast<int64_t>(first) : 0;
    *fault = call;
    list.describe(position, *fault);
  }

  List list;
  IndexFault call;
  IndexFault* fault;
};

template <typename List>
void describe_first_bad(const List& list, const Shape& shape, IndexFault* fault) {
  IndexFault call{};
  call.described = 1;
  current_op().copy(call.op, IndexFault::kNameBytes - 1);
  call.rank = shape.rank();
  std::ranges::copy(shape, call.shape);
  launch(DescribeFirstBad<List>{list, call, fault}, 1);
}

inline IndexFault* new_pinned_fault() {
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

  template <typename List>
  void throw_if_seen(const List& list, const Shape& shape) const {
    wait_for_stream();
    if (get()->seen == 0) return;
    describe_first_bad(list, shape, get());
    wait_for_stream();
    fail_for(*get());
  }

 private:
  Loan<IndexFault*, new_pinned_fault> loan_;
  int outer_exceptions_ = std::uncaught_exceptions();
};

/// Runs `work`, and fails for the first bad value of a list that is not empty. `work` is given a flag, or
/// null if all are known to be good. If `work_checks`, its kernels set the flag, and otherwise it is set
/// before them.
template <typename List>
void with_checked(const List& list, const Shape& shape, bool work_checks, OnFailure on_failure,
                  FunctionRef<void(int32_t* seen_bad)> work) {
  if (IndexFault* deferred = deferred_fault()) {
    if (!work_checks) launch(CheckAll<List>{list, deferred}, list.size);
    work(&deferred->seen);
    return describe_first_bad(list, shape, deferred);
  }

  require_no_capture("checking indices or settings outside deferred mode");
  const HostFault fault;
  if (on_failure == OnFailure::kKeepOutput || !work_checks) {
    launch(CheckAll<List>{list, fault.get()}, list.size);
    fault.throw_if_seen(list, shape);
    return work(nullptr);  // it is still queued when the loan ends, so it must not know the record
  }
  work(&fault.get()->seen);
  fault.throw_if_seen(list, shape);
}

}  // namespace tadpole::cuda
