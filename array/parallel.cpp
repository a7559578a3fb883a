#include "array/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#include "array/allocation.h"
#include "array/shape_math.h"
#include "tadpole/error.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int64_t kMinBytesPerWorker = int64_t{256} << 10;  // less does not repay waking a thread
constexpr int64_t kMinBytesPerChunk = int64_t{128} << 10;
constexpr int64_t kMaxChunksPerWorker = 16;

std::atomic<int> chosen_limit{0};
std::atomic<bool> forked{false};

// A forked child has none of the pool's threads, and its locks may be held for ever.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

int default_limit() {
  static const int limit = [] {
    const char* text = std::getenv("TADPOLE_THREADS");  // NOLINT(concurrency-mt-unsafe)
    const int64_t asked = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
    return static_cast<int>(
        std::min<int64_t>(asked > 0 ? asked : tbb::info::default_concurrency(), kMaxThreads));
  }();
  return limit;
}

/// All callers share the arena for the current limit. It is never destroyed: its tasks may outlive main.
tbb::task_arena& arena_of(int helpers) {
  static std::array<std::atomic<tbb::task_arena*>, kMaxThreads> arenas{};
  auto& slot = arenas[static_cast<size_t>(helpers)];
  tbb::task_arena* arena = slot.load();
  if (arena != nullptr) return *arena;
  auto created = std::make_unique<tbb::task_arena>(helpers, 0);
  created->initialize();
  return slot.compare_exchange_strong(arena, created.get()) ? *created.release() : *arena;
}

/// One parallel_for. Each worker starts on its own share, which keeps repeated calls in the same caches, and
/// then helps with the others. The caller waits only for chunks under way, never for a thread to wake.
class Job {
 public:
  Job(const WorkSplit& split, RangeBody body)
      : split_(split), body_(body), shares_(static_cast<size_t>(split.workers)) {
    const int64_t chunks = ceil_div(split.count, split.chunk);
    unfinished_ = chunks;
    for (int worker = 0; worker < split.workers; ++worker) {
      share(worker).next = chunks * worker / split.workers;
      share(worker).end = chunks * (worker + 1) / split.workers;
    }
    std::fegetenv(&callers_float_mode_);
  }

  void work(int worker) {
    int64_t done = 0;
    for (int turn = 0; turn < split_.workers; ++turn) {
      Share& current = share((worker + turn) % split_.workers);
      for (int64_t chunk = current.next++; chunk < current.end; chunk = current.next++, ++done) {
        run_chunk(chunk * split_.chunk, worker);
      }
    }
    unfinished_ -= done;
  }

  /// Rounding and flush-to-zero follow the caller, so that results do not depend on who computes them.
  void help(int worker) {
    std::fenv_t own_float_mode;
    std::fegetenv(&own_float_mode);
    std::fesetenv(&callers_float_mode_);
    work(worker);
    std::fesetenv(&own_float_mode);
  }

  void wait() {
    for (int spins = 0; unfinished_ != 0; spins = std::min(spins + 1, kSpinsBeforeYield)) {
      if (spins == kSpinsBeforeYield) std::this_thread::yield();
    }
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr int kSpinsBeforeYield = 20000;

  struct alignas(kCacheLineBytes) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  Share& share(int worker) { return shares_[static_cast<size_t>(worker)]; }

  void run_chunk(int64_t begin, int worker) {
    try {
      if (!failed_) body_(begin, begin + std::min(split_.chunk, split_.count - begin), worker);
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  WorkSplit split_;
  RangeBody body_;
  std::vector<Share> shares_;
  std::atomic<int64_t> unfinished_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::fenv_t callers_float_mode_{};
};

/// Null if the job cannot be shared.
std::shared_ptr<Job> start_job(const WorkSplit& split, RangeBody body) noexcept {
  std::shared_ptr<Job> job;
  try {
    // Asking oneTBB for more threads than the process allows makes it print a warning.
    const size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    const int threads = static_cast<int>(std::min(allowed, static_cast<size_t>(thread_limit())));
    if (threads < 2) return nullptr;
    job = std::make_shared<Job>(split, body);
    tbb::task_arena& arena = arena_of(threads - 1);
    for (int worker = 1; worker < std::min(split.workers, threads); ++worker) {
      arena.enqueue([job, worker] { job->help(worker); });
    }
  } catch (...) {  // the caller does the share of any helper that did not start
  }
  return job;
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
  if (useful < 2) return {count, count, 1};
  const int64_t workers = std::min<int64_t>(useful, thread_limit());
  const int64_t chunks_each = std::min(total_bytes / workers / kMinBytesPerChunk, kMaxChunksPerWorker);
  return {count, ceil_div(count, workers * chunks_each), static_cast<int>(workers)};
}

void parallel_for(const WorkSplit& split, RangeBody body) {
  if (split.count <= 0) return;
  const std::shared_ptr<Job> job = split.workers > 1 && !forked ? start_job(split, body) : nullptr;
  if (!job) return body(0, split.count, 0);
  job->work(0);
  job->wait();
}

}  // namespace tadpole
