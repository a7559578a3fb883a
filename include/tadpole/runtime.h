#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tadpole/export.h"

namespace tadpole {

/// The same numbers as DLPack's device types.
enum class DeviceType : int32_t { kCpu = 1, kCuda = 2 };

struct Device {
  DeviceType type = DeviceType::kCpu;
  int32_t id = 0;

  bool operator==(const Device&) const = default;
};

/// "cpu" or "cuda:0".
TADPOLE_API std::string to_string(Device device);

/// The devices that ops can run on; the CPU is the first.
TADPOLE_API std::vector<Device> devices();

/// "major.minor.patch".
TADPOLE_API const char* version();

/// "avx512", "avx2", "sse4", "neon" or "baseline": the best that the CPU has, unless the environment variable
/// TADPOLE_SIMD names a lesser one.
TADPOLE_API const char* simd_target();

/// The most threads that one call uses, the caller's included. The default is the environment variable
/// TADPOLE_THREADS, or else the number of CPUs that the calling thread may run on, up to the CPU quota.
TADPOLE_API int thread_limit();

/// 0 restores the default.
TADPOLE_API void set_thread_limit(int threads);

/// The host memory that the library has allocated for arrays and scratch, and not yet freed. Mapped files and
/// GPU memory do not count.
TADPOLE_API size_t allocated_bytes();

/// Frees the large blocks that the library keeps for reuse, which are at most 256 MiB in all.
TADPOLE_API void release_cached_memory();

}  // namespace tadpole
