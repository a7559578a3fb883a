#include "cuda/helpers.h"
#include "cuda/runtime/devices.h"
#include "cuda/runtime/memory.h"
#include "cuda/runtime/runtime.h"
#include "runtime/device.h"

namespace tadpole {

const cuda::HelperTable* cuda::helper_table() {
  static constexpr HelperTable kTable = {
#define TADPOLE_HELPER(NAME, ...) .NAME = cuda::NAME,
#include "helpers/common/helper_list.inc"
#undef TADPOLE_HELPER
  };
  return &kTable;
}

const DeviceRuntime* cuda_runtime() {
  static constexpr DeviceRuntime kRuntime = {
      .device_count = cuda::device_count,
      .require_device = cuda::require_device,
      .select = cuda::select_device,
      .restore = cuda::restore_context,
      .allocate = cuda::allocate,
      .share_with_stream = cuda::share_with_stream,
      .require_reachable = cuda::require_reachable,
      .upload = cuda::upload,
      .download = cuda::download,
      .synchronize = cuda::wait_for_stream,
  };
  return &kRuntime;
}

}  // namespace tadpole
