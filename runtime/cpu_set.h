#pragma once

#include <sched.h>

namespace tadpole {

/// The CPUs that a thread may run on.
class CpuSet {
 public:
  static CpuSet of_this_thread() noexcept { return CpuSet(0); }

  /// The CPUs of the process's first thread, as for `taskset -p`.
  static CpuSet of_process() noexcept;

  int count() const noexcept;

  /// Does nothing if the system refuses.
  void confine_this_thread() const noexcept;

  bool operator==(const CpuSet& other) const noexcept { return CPU_EQUAL(&cpus_, &other.cpus_); }
  CpuSet operator|(CpuSet other) const noexcept;

 private:
  explicit CpuSet(pid_t thread) noexcept;

  cpu_set_t cpus_;  ///< Empty if the system does not say, as when it has more CPUs than fit.
};

}  // namespace tadpole
