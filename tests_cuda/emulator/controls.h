// What tests can see and do only on the emulated devices.
#pragma once

#include <cstdint>

namespace emulator {

struct Counts {
  int64_t waits = 0;        ///< For a stream that had work left.
  int64_t allocations = 0;  ///< Attempts, too.
  int64_t unfreed = 0;
};

Counts counts();

/// Lets that many more allocations succeed, and then none. Negative for no limit.
void limit_allocations(int64_t count);

}  // namespace emulator
