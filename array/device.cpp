#include "array/device.h"

#include "tadpole/error.h"

namespace tadpole {

std::string to_string(Device device) {
  return device.type == DeviceType::kCpu ? "cpu" : detail::join_text("cuda:", device.id);
}

std::vector<Device> devices() {
  return {Device{}};
}

void require_usable(Device device) {
  if (device.type != DeviceType::kCpu) {
    fail(ErrorCode::kUnsupported, "device ", device, " cannot be used: this build has no CUDA back end");
  }
}

}  // namespace tadpole
