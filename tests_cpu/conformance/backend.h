// The device that cases run on.
#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "conformance/layout.h"

namespace conformance {

class Backend {
 public:
  virtual ~Backend() = default;

  virtual DLDevice device() const = 0;
  virtual void* stream() const { return nullptr; }

  /// Aligned to 64 bytes, unless it ends at a guard. A device without guard pages ignores `guard`.
  virtual std::shared_ptr<uint8_t> allocate(size_t size, Guard guard) = 0;

  virtual void upload(void* device_address, const void* host_address, size_t size) = 0;

  /// Waits for the stream first.
  virtual void download(void* host_address, const void* device_address, size_t size) = 0;
};

std::unique_ptr<Backend> make_cpu_backend();

}  // namespace conformance
