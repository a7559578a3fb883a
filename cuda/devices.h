// Finding and selecting GPUs, and the state of their streams.
#pragma once

#include <cuda_runtime.h>

namespace tadpole::cuda {

/// 0 without a driver.
int device_count();
void require_device(int id);

/// Returns the device that was current.
int select_device(int id);
void restore_device(int id) noexcept;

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
  RelaxedCapture() : exchanged_(succeeded(cudaThreadExchangeStreamCaptureMode(&mode_))) {}
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() {
    if (exchanged_) succeeded(cudaThreadExchangeStreamCaptureMode(&mode_));
  }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  bool exchanged_;
};

}  // namespace tadpole::cuda
