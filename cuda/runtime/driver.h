// The calls that go to the driver itself, because the runtime creates a context for a thread that has none.
#pragma once

#include <cuda_runtime.h>

namespace tadpole::cuda {

/// This thread's context, or null if it has none.
void* current_context() noexcept;

/// Null leaves the thread without a context.
void set_current_context(void* context) noexcept;

/// Swaps `mode` with this thread's, and says whether it could.
bool exchange_capture_mode(cudaStreamCaptureMode& mode) noexcept;

}  // namespace tadpole::cuda
