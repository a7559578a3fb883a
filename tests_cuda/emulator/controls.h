// What tests can see and do only on the emulated devices.
#pragma once

#include <array>
#include <cstdint>

namespace emulator {

inline constexpr int kDevices = 2;

struct Counts {
  int64_t waits = 0;        ///< For a stream that had work left.
  int64_t allocations = 0;  ///< Attempts, too.
  int64_t unfreed = 0;
  int64_t launches = 0;
  int64_t downloads = 0;

  /// How often the runtime gave a thread each device's context, which it would first have to create.
  std::array<int64_t, kDevices> contexts_bound{};
};

Counts counts();

/// Lets that many more allocations succeed, and then none. Negative for no limit.
void limit_allocations(int64_t count);

}  // namespace emulator
