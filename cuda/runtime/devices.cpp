#include "cuda/runtime/devices.h"

#include "cuda/runtime/runtime.h"
#include "runtime/device.h"

namespace tadpole::cuda {

bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

int device_count() {
  int count = 0;
  return succeeded(cudaGetDeviceCount(&count)) ? count : 0;
}

void require_device(int id) {
  const auto refuse = [&](const auto&... parts) {
    fail(ErrorCode::kUnsupported, "device cuda:", id, " cannot be used: ", parts...);
  };
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (!succeeded(status)) refuse("found no GPU with a working driver (", cudaGetErrorString(status), ")");
  if (id < 0 || id >= count) refuse("this machine has ", count, count == 1 ? " GPU" : " GPUs");
}

void* select_device(int id) {
  void* callers = current_context();
  int current = -1;
  if (callers != nullptr) check(cudaGetDevice(&current), "find the current device");
  if (current != id) {
    const RelaxedCapture relaxed;  // a device's first use creates its context
    check(cudaSetDevice(id), "select the device");
  }
  return callers;
}

// cudaSetDevice would not do: a thread with no context is said to be on device 0, and would get one there.
void restore_context(void* context) noexcept {
  if (current_context() != context) set_current_context(context);
}

int device_attribute(cudaDeviceAttr name) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, thread_state().device), "query the device");
  return value;
}

bool is_capturing() {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(current_stream(), &status), "use the stream");
  return status != cudaStreamCaptureStatusNone;
}

void require_no_capture(const char* purpose) {
  if (is_capturing()) {
    fail(ErrorCode::kUnsupported, purpose, " needs a synchronisation, which a stream capture does not allow");
  }
}

void wait_for_stream() {
  require_no_capture("waiting for the stream");
  const RelaxedCapture relaxed;
  check(cudaStreamSynchronize(current_stream()), "finish the stream's work");
}

}  // namespace tadpole::cuda
