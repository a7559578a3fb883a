// What a build without CUDA links in place of the back end.
#include "cuda/helpers.h"
#include "runtime/device.h"

namespace tadpole {

const cuda::HelperTable* cuda::helper_table() {
  return nullptr;
}

const DeviceRuntime* cuda_runtime() {
  return nullptr;
}

}  // namespace tadpole
