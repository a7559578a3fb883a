#include "cuda/runtime/driver.h"

#include <cuda.h>
#include <dlfcn.h>

namespace tadpole::cuda {
namespace {

/// Null without a driver. It is not linked, so that the library also loads on a machine that has none.
template <typename Function>
Function* driver_function(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

}  // namespace

void* current_context() noexcept {
  static auto* const get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  return get != nullptr && get(&context) == CUDA_SUCCESS ? context : nullptr;
}

void set_current_context(void* context) noexcept {
  static auto* const set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  if (set != nullptr) set(static_cast<CUcontext>(context));
}

bool exchange_capture_mode(cudaStreamCaptureMode& mode) noexcept {
  static_assert(int{cudaStreamCaptureModeRelaxed} == int{CU_STREAM_CAPTURE_MODE_RELAXED});
  static auto* const exchange =
      driver_function<decltype(cuThreadExchangeStreamCaptureMode)>("cuThreadExchangeStreamCaptureMode");
  auto exchanged = static_cast<CUstreamCaptureMode>(mode);
  if (exchange == nullptr || exchange(&exchanged) != CUDA_SUCCESS) return false;
  mode = static_cast<cudaStreamCaptureMode>(exchanged);
  return true;
}

}  // namespace tadpole::cuda
