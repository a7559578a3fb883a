// All that the library asks of oneTBB.
#pragma once

namespace tadpole {

inline constexpr int kMaxThreads = 1024;

/// How many workers can help a caller that may use `threads` threads, its own included, on `cpus` CPUs. It is
/// 0 while another thread sets the pool up, and less than asked if the system is short of threads.
int prepare_workers(int threads, int cpus) noexcept;

/// Has one of `workers` workers, as prepare_workers gave them, call visit(place) some time later. False if it
/// may never. The hand-over orders no memory that ThreadSanitizer can see, so `visit` must do that itself.
bool summon_worker(int workers, void (*visit)(void*), void* place) noexcept;

}  // namespace tadpole
