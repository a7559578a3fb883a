#include "cuda/runtime/runtime.h"

#include "cuda/runtime/devices.h"
#include "runtime/device.h"

namespace tadpole::cuda {
namespace {

void copy_and_wait(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  require_no_capture("a copy between the CPU and a GPU");
  const RelaxedCapture relaxed;
  check(cudaMemcpyAsync(to, from, bytes, kind, current_stream()), "copy between the CPU and the GPU");
  wait_for_stream();
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (succeeded(status)) return;
  if (status == cudaErrorMemoryAllocation) fail(ErrorCode::kOutOfMemory, "out of memory: cannot ", action);
  const bool unsupported = status == cudaErrorNoKernelImageForDevice || status == cudaErrorNotSupported;
  fail(unsupported ? ErrorCode::kUnsupported : ErrorCode::kInternal, "cannot ", action, ": ",
       cudaGetErrorString(status));
}

cudaStream_t current_stream() {
  return static_cast<cudaStream_t>(thread_state().stream);
}

std::string_view current_op() {
  return thread_state().op;
}

IndexFault* deferred_fault() {
  const NDArray* record = thread_state().deferred_record;
  return record != nullptr ? reinterpret_cast<IndexFault*>(record->bytes()) : nullptr;
}

void upload(void* device, const void* host, size_t bytes) {
  copy_and_wait(device, host, bytes, cudaMemcpyHostToDevice);
}

void download(void* host, const void* device, size_t bytes) {
  copy_and_wait(host, device, bytes, cudaMemcpyDeviceToHost);
}

void read_back(void* host, const void* device, size_t bytes, const char* purpose) {
  if (thread_state().deferred_record != nullptr) {
    fail(ErrorCode::kUnsupported, purpose, " needs a synchronisation, which deferred mode does not allow");
  }
  require_no_capture(purpose);
  download(host, device, bytes);
}

int64_t resident_threads() {
  thread_local int known_device = -1;
  thread_local int64_t threads = 0;
  if (known_device != thread_state().device) {
    threads = int64_t{device_attribute(cudaDevAttrMultiProcessorCount)} *
              device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    known_device = thread_state().device;
  }
  return threads;
}

}  // namespace tadpole::cuda
