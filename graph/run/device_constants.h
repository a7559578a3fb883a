#pragma once

#include <map>
#include <mutex>

#include "tadpole/ndarray.h"
#include "tadpole/stream.h"

namespace tadpole::graph {

/// Keeps a graph's constants on each GPU, and uploads one when it is first used there.
class DeviceConstants {
 public:
  /// The result lives as long as this object.
  const NDArray& on(Device device, const NDArray& constant) {
    if (device.type == DeviceType::kCpu) return constant;
    const std::lock_guard lock(mutex_);
    const std::pair key(device.id, &constant);
    if (const auto found = uploaded_.find(key); found != uploaded_.end()) return found->second;
    const StreamScope default_stream(nullptr);  // The caller's stream may not outlive the graph.
    return uploaded_.emplace(key, constant.to(device)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<int32_t, const NDArray*>, NDArray> uploaded_;
};

}  // namespace tadpole::graph
