#include "cuda/backend.h"

#include "cuda/devices.h"
#include "cuda/memory.h"

namespace tadpole {

const CudaHelpers* cuda_helpers() {
  static constexpr CudaHelpers kHelpers = {
      .arg_extreme = cuda::arg_extreme,
      .arithmetic = cuda::arithmetic,
      .boolean_mask = cuda::boolean_mask,
      .boolean_not = cuda::boolean_not,
      .compare = cuda::compare,
      .copy = cuda::copy,
      .count_hits = cuda::count_hits,
      .gather = cuda::gather,
      .gather_elements = cuda::gather_elements,
      .gather_nd = cuda::gather_nd,
      .hardmax = cuda::hardmax,
      .matmul = cuda::matmul,
      .matmul_top_k = cuda::matmul_top_k,
      .nonzero = cuda::nonzero,
      .onehot = cuda::onehot,
      .pack_mask = cuda::pack_mask,
      .pad = cuda::pad,
      .scatter = cuda::scatter,
      .scatter_elements = cuda::scatter_elements,
      .scatter_nd = cuda::scatter_nd,
      .select = cuda::select,
      .top_k = cuda::top_k,
      .where = cuda::where,
  };
  return &kHelpers;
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
