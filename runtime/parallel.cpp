#include "runtime/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <new>
#include <optional>
#include <thread>

#include "array/shape_math.h"
#include "runtime/allocation.h"
#include "runtime/cpu_quota.h"
#include "runtime/cpu_set.h"
#include "runtime/lazy.h"
#include "runtime/tile_scope.h"
#include "runtime/worker_pool.h"
#include "tadpole/error.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

constexpr int64_t kMinBytesPerWorker = int64_t{256} << 10;  // less does not repay waking a thread
constexpr int64_t kMinBytesPerChunk = int64_t{128} << 10;
constexpr int64_t kMaxChunksPerWorker = 16;

std::atomic<int> chosen_limit{0};
std::atomic<bool> forked{false};

// A forked child has none of the pool's threads, and its locks may be held for ever.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

struct KnownCpus {
  CpuSet set;
  int count;
  int64_t tick;
};

thread_local std::optional<KnownCpus> known_cpus;

/// This thread's CPUs, read at most once in a tick of the kernel's clock: a system call would add a tenth to
/// the smallest threaded call.
const KnownCpus& recent_cpus() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const int64_t tick = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  if (known_cpus && known_cpus->tick == tick) return *known_cpus;
  const CpuSet set = CpuSet::of_this_thread();
  return known_cpus.emplace(KnownCpus{set, std::min(set.count(), kMaxThreads), tick});
}

void move_to(const CpuSet& cpus) {
  cpus.confine_this_thread();
  known_cpus.reset();
}

/// Read once, as it takes several files.
int cpu_quota() noexcept {
  static std::atomic<int> quota;
  try {
    return lazily(quota, [] { return read_cpu_quota().value_or(kMaxThreads); });
  } catch (const std::bad_alloc&) {
    return 1;  // The next call tries again.
  }
}

// tp_thread_limit cannot report a lack of memory, so its first call must find the quota already read.
[[maybe_unused]] const int kQuotaAtLoad = cpu_quota();

int default_limit() {
  static std::atomic<int> from_environment;
  const int stated = lazily(from_environment, [] {
    const char* text = std::getenv("TADPOLE_THREADS");  // NOLINT(concurrency-mt-unsafe)
    const int64_t asked = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
    return asked > 0 ? static_cast<int>(std::min<int64_t>(asked, kMaxThreads)) : -1;
  });
  return stated > 0 ? stated : std::min(recent_cpus().count, cpu_quota());
}

/// One parallel_for. Each worker starts on its own share, which keeps repeated calls in the same caches, and
/// then helps with the others.
class Job {
 public:
  Job(const WorkSplit& split, RangeBody body, const CpuSet& cpus)
      : split_(split), body_(body), callers_cpus_(cpus), share_count_(std::min(split.workers, kMaxShares)) {
    const int64_t chunks = ceil_div(split.count, split.chunk);
    for (int index = 0; index < share_count_; ++index) {
      shares_[index].next.store(chunks * index / share_count_, std::memory_order_relaxed);
      shares_[index].end = chunks * (index + 1) / share_count_;
    }
    std::fegetenv(&callers_float_mode_);
  }

  void work(int worker) {
    for (int turn = 0; turn < share_count_; ++turn) {
      Share& share = shares_[(worker + turn) % share_count_];
      for (int64_t chunk = share.take(); chunk < share.end; chunk = share.take()) {
        run_chunk(chunk * split_.chunk, worker);
      }
    }
  }

  /// Rounding and flush-to-zero follow the caller, so that results do not depend on who computes them.
  void help() {
    const int worker = next_worker_.fetch_add(1, std::memory_order_relaxed);
    if (worker >= split_.workers) return;
    const bool moves = recent_cpus().set != callers_cpus_;
    if (moves) move_to(callers_cpus_);
    std::fenv_t own_float_mode;
    std::fegetenv(&own_float_mode);
    std::fesetenv(&callers_float_mode_);
    work(worker);
    std::fesetenv(&own_float_mode);
    // The host may use oneTBB too, so one pinned caller must not keep a worker pinned.
    if (moves) move_to(CpuSet::of_process() | callers_cpus_);
  }

  void rethrow_failure() const {
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr int kMaxShares = 32;

  struct alignas(kCacheLineBytes) Share {
    /// Relaxed, or ThreadSanitizer would take chunks for ordered, and miss a race between them.
    int64_t take() { return next.fetch_add(1, std::memory_order_relaxed); }

    std::atomic<int64_t> next;
    int64_t end;
  };

  void run_chunk(int64_t begin, int worker) {
    try {
      if (!failed_) body_(begin, begin + std::min(split_.chunk, split_.count - begin), worker);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  Share shares_[kMaxShares];
  WorkSplit split_;
  RangeBody body_;
  CpuSet callers_cpus_;
  int share_count_;
  std::atomic<int> next_worker_{1};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::fenv_t callers_float_mode_{};
};

/// Where oneTBB's tasks meet a job. A task that starts late finds no job or a later one, so the caller waits
/// only for work under way, never for a thread to wake, and a job can live on its stack.
class alignas(kCacheLineBytes) Gate {
 public:
  bool open(Job& job) {
    if (taken_.exchange(true)) return false;
    job_ = &job;
    return true;
  }

  /// The caller does the share of any helper that does not come.
  void invite(int helpers, int pool_size) noexcept {
    for (int missing = helpers - queued_; missing > 0; --missing) {
      if (!summon_worker(
              pool_size, [](void* gate) { static_cast<Gate*>(gate)->visit(); }, this))
        return;
      ++queued_;
    }
  }

  void close() {
    constexpr int kSpinsBeforeYield = 20000;
    job_ = nullptr;
    for (int spins = 0; inside_ != 0; spins = std::min(spins + 1, kSpinsBeforeYield)) {
      if (spins == kSpinsBeforeYield) std::this_thread::yield();
    }
    taken_ = false;
  }

 private:
  void visit() {
    --queued_;
    ++inside_;
    if (Job* job = job_) job->help();
    --inside_;
  }

  std::atomic<bool> taken_{false};
  std::atomic<Job*> job_{nullptr};
  std::atomic<int> inside_{0};
  std::atomic<int> queued_{0};
};

/// Null if so many callers are at work that helpers would have no cores.
Gate* open_gate(Job& job) {
  static std::array<Gate, 64> gates;
  for (Gate& gate : gates) {
    if (gate.open(job)) return &gate;
  }
  return nullptr;
}

}  // namespace

int thread_limit() {
  if (forked) return 1;
  const int chosen = chosen_limit;
  return chosen > 0 ? chosen : default_limit();
}

void set_thread_limit(int threads) {
  if (threads < 0) {
    fail(ErrorCode::kInvalidArgument, "the thread limit is ", threads,
         "; expected 1 or more, or 0 for the default");
  }
  chosen_limit = std::min(threads, kMaxThreads);
}

WorkSplit split_work(int64_t count, int64_t total_bytes) {
  const int64_t useful = std::min(count, total_bytes / kMinBytesPerWorker);
  if (useful < 2 || TileScope::active() != nullptr) return {count, count, 1};
  const int64_t workers = std::min<int64_t>(useful, thread_limit());
  const int64_t chunks_each = std::min(total_bytes / workers / kMinBytesPerChunk, kMaxChunksPerWorker);
  return {count, ceil_div(count, workers * chunks_each), static_cast<int>(workers)};
}

void parallel_for(const WorkSplit& split, RangeBody body) {
  if (split.count <= 0) return;
  const int threads = split.workers > 1 ? thread_limit() : 1;
  if (threads == 1) return body(0, split.count, 0);
  const KnownCpus& cpus = recent_cpus();
  const int pool_size = prepare_workers(threads, cpus.count);
  if (pool_size == 0) return body(0, split.count, 0);

  Job job(split, body, cpus.set);
  Gate* gate = open_gate(job);
  if (gate != nullptr) gate->invite(std::min(split.workers - 1, pool_size), pool_size);
  job.work(0);
  if (gate != nullptr) gate->close();
  job.rethrow_failure();
}

}  // namespace tadpole
