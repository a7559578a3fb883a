#pragma once

#include <atomic>

namespace tadpole {

/// The value in `slot`, which is zero until `compute` has given one. Threads that race may each compute, and
/// all get the first answer. It stands in for a function's static variable, whose lock a forked child would
/// wait on for ever if another thread held it at the fork.
template <typename T, typename Compute>
T lazily(std::atomic<T>& slot, Compute compute) {
  T value = slot.load(std::memory_order_acquire);
  if (value != T{}) [[likely]]
    return value;
  const T computed = compute();
  return slot.compare_exchange_strong(value, computed) ? computed : value;
}

}  // namespace tadpole
