// Which device and stream a thread works on.
#pragma once

#include <memory>
#include <string_view>

#include "tadpole/ndarray.h"

namespace tadpole {

/// What arrays need of the CUDA back end. The functions after `select` work on the current device and stream.
struct DeviceRuntime {
  int (*device_count)();
  void (*require_device)(int id);

  /// Returns the context that was current, or null if the thread had none.
  void* (*select)(int id);
  void (*restore)(void* context) noexcept;

  std::shared_ptr<void> (*allocate)(int64_t bytes);

  /// Throws unless `memory` came from `allocate`.
  void (*share_with_stream)(const std::shared_ptr<void>& memory);

  /// Throws unless kernels can reach `address`. The message follows the name of an array.
  void (*require_reachable)(const void* address);

  // These three wait for the stream.
  void (*upload)(void* device, const void* host, size_t bytes);
  void (*download)(void* host, const void* device, size_t bytes);
  void (*synchronize)();
};

/// Null without a CUDA back end. The linker decides: see cuda/helpers.h.
const DeviceRuntime* cuda_runtime();

inline bool on_cuda(const NDArray& array) {
  return array.device().type == DeviceType::kCuda;
}

/// Throws unless ops can run on `device`.
void require_usable(Device device);

/// Throws if `array`, of the current device, points at memory that is not that device's.
void require_on_device(const NDArray& array, std::string_view name);

/// Only work on a GPU reads or writes this.
struct ThreadState {
  void* stream = nullptr;
  const NDArray* deferred_record = nullptr;  ///< The bytes of an IndexFault.
  int device = 0;
  std::string_view op;
};

ThreadState& thread_state();

/// Makes a GPU current, and then the caller's again. For the CPU it does nothing.
class DeviceScope {
 public:
  explicit DeviceScope(Device device, std::string_view op = {}) {
    if (device.type != DeviceType::kCpu) enter(device, op);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (entered_) leave();
  }

 private:
  void enter(Device device, std::string_view op);
  void leave() noexcept;

  bool entered_ = false;
  void* callers_context_ = nullptr;
  int outer_device_ = 0;
  std::string_view outer_op_;
};

}  // namespace tadpole
