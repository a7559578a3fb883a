#include "runtime/cpu_set.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "runtime/lazy.h"

namespace tadpole {

CpuSet::CpuSet(pid_t thread) noexcept {
  if (sched_getaffinity(thread, sizeof(cpus_), &cpus_) != 0) CPU_ZERO(&cpus_);
}

CpuSet CpuSet::of_process() noexcept {
  return CpuSet(getpid());
}

int CpuSet::count() const noexcept {
  if (const int known = CPU_COUNT(&cpus_); known > 0) return known;
  static std::atomic<int> all;
  return lazily(all, [] { return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1); });
}

void CpuSet::confine_this_thread() const noexcept {
  sched_setaffinity(0, sizeof(cpus_), &cpus_);
}

CpuSet CpuSet::operator|(CpuSet other) const noexcept {
  CPU_OR(&other.cpus_, &other.cpus_, &cpus_);
  return other;
}

}  // namespace tadpole
