// Runs a plan on a GPU. Intermediates come from the stream's pool, and go back to it after their last use.
#pragma once

#include <map>
#include <mutex>

#include "graph/run/running.h"

namespace tadpole::graph {

/// A graph's constants on each GPU, uploaded when they are first used there.
class DeviceConstants {
 public:
  /// It lives as long as this object.
  const NDArray& on(Device device, const NDArray& constant);

 private:
  std::mutex mutex_;
  std::map<std::pair<int32_t, const NDArray*>, NDArray> uploaded_;
};

std::vector<NDArray> run_on_device(const Plan& plan, Device device, DeviceConstants& constants,
                                   std::span<const NDArray> inputs, Profile* profile);

}  // namespace tadpole::graph
