// The device that cases run on.
#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "conformance/case.h"
#include "conformance/layout.h"

namespace conformance {

class Backend {
 public:
  virtual ~Backend() = default;

  virtual DLDevice device() const = 0;
  virtual void* stream() const { return nullptr; }

  /// Whether a scatter adds and multiplies floats in index order. If not, it must repeat its own bits.
  virtual bool keeps_index_order() const { return true; }

  /// Where an input lies: a GPU also takes parameters, such as k, from the CPU.
  virtual Backend& holder_of(const Case& /*test*/, size_t /*input*/, Random& /*random*/) { return *this; }

  /// Aligned to 64 bytes, unless it ends at a guard. A device without guard pages ignores `guard`.
  virtual std::shared_ptr<uint8_t> allocate(size_t size, Guard guard) = 0;

  virtual void upload(void* device_address, const void* host_address, size_t size) = 0;

  /// Waits for the stream first.
  virtual void download(void* host_address, const void* device_address, size_t size) = 0;
};

std::unique_ptr<Backend> make_cpu_backend();

}  // namespace conformance
