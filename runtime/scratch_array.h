#pragma once

#include "runtime/allocation.h"
#include "runtime/device.h"

namespace tadpole {

/// An uninitialised array in C order for one call's own use. On the CPU a small one lives on the stack.
class ScratchArray {
 public:
  ScratchArray(DataType dtype, const Shape& shape, Device device)
      : memory_(1, device.type == DeviceType::kCpu
                       ? std::min(element_count(shape), INT64_MAX >> 4) * size_of(dtype)
                       : 0),
        array_(device.type == DeviceType::kCpu ? NDArray::wrap(memory_.block(0), dtype, shape)
                                               : NDArray::empty(dtype, shape, device)) {}

  const NDArray& array() const { return array_; }

 private:
  WorkerScratch memory_;
  NDArray array_;
};

}  // namespace tadpole
