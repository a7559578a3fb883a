// What a build without CUDA links in place of the back end.
#include "cuda/backend.h"

namespace tadpole {

const CudaHelpers* cuda_helpers() {
  return nullptr;
}

const DeviceRuntime* cuda_runtime() {
  return nullptr;
}

}  // namespace tadpole
