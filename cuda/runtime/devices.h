// Finding and selecting GPUs, and the state of their streams.
#pragma once

#include <cuda_runtime.h>

#include "cuda/runtime/driver.h"

namespace tadpole::cuda {

/// Returns 0 without a driver.
int device_count();
void require_device(int id);

/// Returns the context that was current, or null if the thread had none.
void* select_device(int id);
void restore_context(void* context) noexcept;

/// An attribute of the current device.
int device_attribute(cudaDeviceAttr name);

/// Whether the call succeeded. It leaves no error behind for a later call to find.
bool succeeded(cudaError_t status) noexcept;

/// Whether the current stream is being captured into a graph.
bool is_capturing();

/// Throws during a capture, which waiting would spoil.
void require_no_capture(const char* purpose);

void wait_for_stream();

/// Lets this thread make calls that a capture, on any thread, would otherwise refuse.
class RelaxedCapture {
 public:
  RelaxedCapture() : exchanged_(exchange_capture_mode(mode_)) {}
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() {
    if (exchanged_) exchange_capture_mode(mode_);
  }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  bool exchanged_;
};

}  // namespace tadpole::cuda
