#include "tadpole/runtime.h"

#include "bindings/c/errors.h"
#include "bindings/c/tensors.h"
#include "runtime/device.h"

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

const char* tp_version() {
  return version();
}

const char* tp_simd_target() {
  return simd_target();
}

int32_t tp_thread_limit() {
  return thread_limit();
}

tp_error* tp_set_thread_limit(int32_t threads) {
  return guarded([&] { set_thread_limit(threads); });
}

size_t tp_allocated_bytes() {
  return allocated_bytes();
}

void tp_release_cached_memory() {
  release_cached_memory();
}

size_t tp_device_count() {
  // Without devices(), which allocates: there is no way to report a failure here.
  return 1 + static_cast<size_t>(cuda_runtime() != nullptr ? cuda_runtime()->device_count() : 0);
}

tp_error* tp_device_at(size_t index, DLDevice* device) {
  return guarded([&] {
    const std::vector<Device> all = devices();
    if (index >= all.size())
      fail(ErrorCode::kInvalidArgument, "the device index is ", index, "; expected below ", all.size());
    *non_null(device, "device") = to_dlpack(all[index]);
  });
}
