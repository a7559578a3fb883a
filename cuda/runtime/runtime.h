// What the helpers need of the running call. Their scratch is NDArray::empty on the device, which is
// allocated and freed in the order of the call's stream.
#pragma once

#include <cuda_runtime.h>

#include <string_view>

#include "helpers/common/index_fault.h"
#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// Throws unless `status` is success. `action` completes "cannot ...".
void check(cudaError_t status, const char* action);

cudaStream_t current_stream();

/// The name of the op that this thread is running, or nothing.
std::string_view current_op();

/// Where bad indices go in deferred mode, in device memory; otherwise null.
IndexFault* deferred_fault();

// Both wait for the stream, so the host's memory is the caller's again when they return.
void upload(void* device, const void* host, size_t bytes);
void download(void* host, const void* device, size_t bytes);

/// Copies from the device and waits for the stream. In deferred mode, or during a capture, it throws instead,
/// saying that `purpose` needs a synchronisation.
void read_back(void* host, const void* device, size_t bytes, const char* purpose);

/// How many threads the current device runs at once.
int64_t resident_threads();

}  // namespace tadpole::cuda
