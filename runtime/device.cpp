#include "runtime/device.h"

#include <utility>

#include "tadpole/error.h"
#include "tadpole/stream.h"

namespace tadpole {

std::string to_string(Device device) {
  return device.type == DeviceType::kCpu ? "cpu" : detail::join_text("cuda:", device.id);
}

std::vector<Device> devices() {
  std::vector<Device> all = {Device{}};
  const int gpus = cuda_runtime() != nullptr ? cuda_runtime()->device_count() : 0;
  for (int id = 0; id < gpus; ++id) all.push_back({DeviceType::kCuda, id});
  return all;
}

void require_usable(Device device) {
  if (device.type == DeviceType::kCpu) return;
  if (device.type != DeviceType::kCuda) {
    fail(ErrorCode::kInvalidArgument, "unknown device type ", static_cast<int>(device.type));
  }
  if (cuda_runtime() == nullptr) {
    fail(ErrorCode::kUnsupported, "device ", device, " cannot be used: this build has no CUDA back end");
  }
  cuda_runtime()->require_device(device.id);
}

void require_on_device(const NDArray& array, std::string_view name) {
  if (!on_cuda(array) || array.size() == 0 || !array.has_values()) return;
  try {
    cuda_runtime()->require_reachable(array.bytes());
  } catch (const Error& error) {
    fail(error.code(), "'", detail::printable(name), "' is said to be on ", array.device(), ", but ",
         error.what());
  }
}

ThreadState& thread_state() {
  thread_local ThreadState state;
  return state;
}

void DeviceScope::enter(Device device, std::string_view op) {
  require_usable(device);
  callers_context_ = cuda_runtime()->select(device.id);
  entered_ = true;
  ThreadState& state = thread_state();
  outer_device_ = std::exchange(state.device, device.id);
  outer_op_ = std::exchange(state.op, op.empty() ? state.op : op);
}

void DeviceScope::leave() noexcept {
  cuda_runtime()->restore(callers_context_);
  thread_state().device = outer_device_;
  thread_state().op = outer_op_;
}

StreamScope::StreamScope(void* stream, DeferredErrors* deferred)
    : outer_stream_(std::exchange(thread_state().stream, stream)),
      outer_record_(std::exchange(thread_state().deferred_record,
                                  deferred != nullptr ? &deferred->record_ : nullptr)) {}

StreamScope::~StreamScope() {
  thread_state().stream = outer_stream_;
  thread_state().deferred_record = outer_record_;
}

void NDArray::share_with_stream(void* stream) const {
  if (!on_cuda(*this) || data_ == nullptr) return;
  const DeviceScope on_device(device_);
  const StreamScope on_stream(stream);
  cuda_runtime()->share_with_stream(owner_);
}

void synchronize(Device device) {
  if (device.type == DeviceType::kCpu) return;
  const DeviceScope scope(device);
  cuda_runtime()->synchronize();
}

}  // namespace tadpole
