#include "runtime/worker_pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>

namespace tadpole {
namespace {

using Control = tbb::global_control;

constexpr int kSpareThreads = 2;

/// All callers share one arena for each number of workers. None is destroyed: its tasks may outlive main.
std::array<std::atomic<tbb::task_arena*>, kMaxThreads> arenas{};

std::atomic<bool> has_started{false};
std::atomic<bool> is_changing{false};
std::atomic<int> max_workers{kMaxThreads - 1};
int proven_workers = 0;  // guarded by is_changing

/// Asking oneTBB for more threads than it allows makes it print a warning.
int allowed_workers(int threads, int cpus) {
  auto allowed = static_cast<int>(
      std::min<size_t>(Control::active_value(Control::max_allowed_parallelism), kMaxThreads));
  // A host that has raised oneTBB's limit wants more threads than CPUs.
  if (allowed <= tbb::info::default_concurrency()) allowed = std::min(allowed, cpus);
  return std::min({threads - 1, allowed - 1, max_workers.load()});
}

/// How many more threads, up to `wanted`, the system lets live at once, each with room for a worker's stack
/// and as much again for its heap.
[[gnu::noinline]] int startable_threads(int wanted) {
  const auto wait_for = [](void* lock) -> void* {
    const std::lock_guard pass(*static_cast<std::mutex*>(lock));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * Control::active_value(Control::thread_stack_size));
  std::array<pthread_t, kMaxThreads + kSpareThreads> threads;
  pthread_t* next = threads.data();
  std::mutex all_started;
  all_started.lock();
  while (next < threads.data() + wanted && pthread_create(next, &attributes, wait_for, &all_started) == 0)
    ++next;
  all_started.unlock();
  std::for_each(threads.data(), next, [](pthread_t thread) { pthread_join(thread, nullptr); });
  pthread_attr_destroy(&attributes);
  return static_cast<int>(next - threads.data());
}

/// oneTBB's workers start one another, and end the process when that fails. So they are only asked for once
/// the system has been seen to allow them; if it allows too few, the host is left half.
int affordable_workers(int wanted) {
  if (wanted <= proven_workers) return wanted;
  const int startable = startable_threads(wanted + kSpareThreads);
  if (startable == wanted + kSpareThreads) return proven_workers = wanted;
  proven_workers = std::max(proven_workers, startable / 2);
  if (proven_workers > 0) max_workers = proven_workers;
  return proven_workers;
}

[[gnu::cold]] int set_up(int threads, int cpus) {
  const int workers = affordable_workers(allowed_workers(threads, cpus));
  has_started = true;
  auto& slot = arenas[static_cast<size_t>(workers)];
  if (workers > 0 && slot == nullptr) {
    auto arena = std::make_unique<tbb::task_arena>(workers, 0);
    arena->initialize();
    slot = arena.release();
  }
  return workers;
}

}  // namespace

int prepare_workers(int threads, int cpus) noexcept {
  try {
    if (has_started) {
      const int workers = allowed_workers(threads, cpus);
      if (workers == 0 || arenas[static_cast<size_t>(workers)] != nullptr) return workers;
    }
    if (is_changing.exchange(true)) return 0;
    const int workers = set_up(threads, cpus);
    is_changing = false;
    return workers;
  } catch (...) {
    return 0;  // is_changing stays set: oneTBB keeps its locks when its own start fails
  }
}

bool summon_worker(int workers, void (*visit)(void*), void* place) noexcept {
  try {
    arenas[static_cast<size_t>(workers)].load()->enqueue([=] { visit(place); });
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace tadpole
