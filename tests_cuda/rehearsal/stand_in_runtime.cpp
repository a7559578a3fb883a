// The calls of the emulated runtime that the stand-in for PyTorch makes through ctypes.
#include <dlpack/dlpack.h>

#include "emulator/cuda_runtime.h"

extern "C" {

cudaError_t emulated_malloc(void** address, size_t bytes) {
  return cudaMalloc(address, bytes);
}

cudaError_t emulated_free(void* address) {
  return cudaFree(address);
}

cudaError_t emulated_stream_create(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
}

cudaError_t emulated_stream_synchronize(cudaStream_t stream) {
  return cudaStreamSynchronize(stream);
}

/// NumPy gives and takes only tensors on the CPU, and the emulator's device memory is the host's.
void emulated_relabel(DLManagedTensor* managed, DLDeviceType device) {
  managed->dl_tensor.device.device_type = device;
}

}  // extern "C"
