// Many caller threads, forked children, the thread limit and CPU affinity. scripts/check_threads.sh runs
// these under ThreadSanitizer.
#include <gtest/gtest.h>
#include <sched.h>
#include <tbb/global_control.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "case_support.h"
#include "process_support.h"
#include "random_graphs/random_graph.h"
#include "runtime/cpu_quota.h"
#include "runtime/cpu_set.h"
#include "runtime/parallel.h"
#include "tadpole/op_declaration.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

using conformance::Scale;
using support::Cases;
using support::expect_right;
using support::some_cases;

#ifdef TADPOLE_THREAD_SANITIZER
constexpr int64_t kThreadedCasesEach = 6;
#else
constexpr int64_t kThreadedCasesEach = 1;
#endif

template <typename Work>
void on_threads(size_t count, const Work& work) {
  std::vector<std::jthread> threads;
  while (threads.size() < count) threads.emplace_back(work, threads.size());
}

/// Calls visit() once on each of `threads` threads of one parallel_for, while all are inside it.
template <typename Visit>
void meet_in_parallel_for(int threads, const Visit& visit) {
  std::atomic<int> arrived{0};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(100);
  parallel_for({threads, 1, threads}, [&](int64_t /*begin*/, int64_t /*end*/, int /*worker*/) {
    arrived.fetch_add(1, std::memory_order_relaxed);
    while (arrived.load(std::memory_order_relaxed) < threads) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "too few threads came";
      std::this_thread::yield();
    }
    visit();
  });
}

/// The most threads that were inside a parallel_for at once, which asks for eight.
int most_threads_at_once() {
  std::mutex mutex;
  int inside = 0;
  int most = 0;
  parallel_for({40, 1, 8}, [&](int64_t /*begin*/, int64_t /*end*/, int /*worker*/) {
    std::unique_lock lock(mutex);
    most = std::max(most, ++inside);
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    lock.lock();
    --inside;
  });
  return most;
}

/// Large enough for eight threads.
void run_large_ops() {
  const NDArray ones = NDArray::scalar(1.0F).broadcast_to({600, 600}).copy();
  for (const char* op : {"add", "matmul"}) {
    EXPECT_EQ(find_op(op).run({ones, ones})[0].at<float>({599, 599}), op[0] == 'a' ? 2 : 600);
  }
  EXPECT_EQ(find_op("matmul_top_k").run({ones, ones}, {{"k", 1}})[0].at<float>({599, 0}), 600);
}

class Concurrency : public testing::Test {
 protected:
  void SetUp() override { set_thread_limit(4); }
  void TearDown() override { set_thread_limit(0); }

 private:
  // Real workers, however few cores the machine has.
  tbb::global_control workers_{tbb::global_control::max_allowed_parallelism, 8};
};

TEST_F(Concurrency, ManyCallersOfEachOpGetTheirOwnResultsAndErrors) {
  const Cases cases = some_cases(Scale::kSmall, 12);
  std::atomic<size_t> next{0};
  on_threads(6, [&](size_t caller) {
    // Neighbours are mostly of one op, so its calls meet with different operands.
    const auto backend = conformance::make_cpu_backend();
    conformance::Random random(caller);
    for (size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < cases.size();) {
      EXPECT_NO_THROW(run_case(cases[index], Scale::kSmall, *backend, {{"as it is", [] {}}}, random))
          << to_string(cases[index]);
    }
  });
}

TEST_F(Concurrency, ManyCallersShareTheWorkersWhileTheLimitChanges) {
  const Cases cases = some_cases(Scale::kThreaded, kThreadedCasesEach);
  on_threads(3, [&](size_t caller) {
    for (size_t index = caller / 2; index < cases.size(); index += caller / 2 + 1) {
      set_thread_limit(2 + static_cast<int>((caller + index) % 4));
      expect_right(cases[index], caller);
    }
  });
}

TEST_F(Concurrency, ManyCallersBuildAndShareGraphs) {
  for (uint64_t seed = 2000; seed < 2012; ++seed) {
    const random_graphs::RandomGraph test = random_graphs::make_random_graph(seed);
    on_threads(8, [&](size_t /*caller*/) {
      EXPECT_EQ(Graph::from_bytes(test.graph.to_bytes()).describe(), test.graph.describe());
      for (int round = 0; round < 2; ++round) EXPECT_EQ(fault_in(test), "") << "seed " << seed;
    });
  }
}

#ifdef TADPOLE_THREAD_SANITIZER
TEST_F(Concurrency, TheSanitizerSeesARaceBetweenWorkers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto race = [] {
    int unguarded = 0;
    meet_in_parallel_for(4, [&] {
      for (int i = 0; i < 1000; ++i) ++unguarded;
    });
  };
  EXPECT_DEATH(race(), "data race");
}
#endif

TEST_F(Concurrency, AForkedChildRunsOps) {
  run_large_ops();  // starts the workers
  EXPECT_TRUE(support::passes_in_a_forked_child([] {
    run_large_ops();
    EXPECT_EQ(support::thread_count(), 1);
  }));
  run_large_ops();
}

TEST_F(Concurrency, AChildForkedDuringCallsRunsEveryOpAndGraphs) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer's malloc may be locked in the child";
  support::expect_in_a_new_process([] {
    const Cases cases = some_cases(Scale::kSmall, 2);
    const random_graphs::RandomGraph shared = random_graphs::make_random_graph(5);
    const std::vector<support::Checks> jobs{
        [&] { std::ranges::for_each(cases, [](const auto& test) { expect_right(test); }); },
        [&] { EXPECT_EQ(fault_in(shared), ""); },
        [&] { EXPECT_EQ(Graph::from_bytes(shared.graph.to_bytes()).outputs(), shared.graph.outputs()); },
        [] { EXPECT_FALSE(all_ops().empty()); }, run_large_ops};
    std::vector<std::jthread> busy;
    for (const support::Checks& job : jobs) {
      busy.emplace_back([&job](const std::stop_token& stop) {
        while (!stop.stop_requested()) job();
      });
    }
    for (size_t round = 0; round < 2 * jobs.size(); ++round) {
      ASSERT_TRUE(support::passes_in_a_forked_child([&] {
        jobs[round % jobs.size()]();
        detail::register_synonym("test_after_fork", "where", false);  // as loading a library of ops does
        EXPECT_EQ(find_op("test_after_fork").name(), "where");
      }));
    }
  });
}

TEST_F(Concurrency, AsManyThreadsWorkAsTheLimitAllows) {
  for (const int limit : {5, 1, 3, 2}) {
    set_thread_limit(limit);
    std::atomic<int> met{0};
    meet_in_parallel_for(limit, [&] { ++met; });
    EXPECT_EQ(met, limit);
    EXPECT_LE(most_threads_at_once(), limit);
  }
}

TEST_F(Concurrency, NoOpStartsThreadsBeyondTheLimit) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer may start threads too";
  support::expect_in_a_new_process([] {
    set_thread_limit(1);
    run_large_ops();
    EXPECT_EQ(support::thread_count(), 1);
    set_thread_limit(2);
    run_large_ops();
    for (const conformance::Case& test : some_cases(Scale::kThreaded, 1)) expect_right(test);
    EXPECT_EQ(support::thread_count(), 2);
  });
}

TEST_F(Concurrency, WhenThreadsCannotStartFewerDoTheWork) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer needs address space of its own";
  for (const rlim_t megabytes : {1, 6, 12, 20, 28, 50}) {
    SCOPED_TRACE(megabytes);
    support::expect_in_a_new_process([=] {
      set_thread_limit(8);
      support::leave_address_space(megabytes << 20);  // a worker's stack takes 4 MB
      for (int round = 0; round < 2; ++round) EXPECT_LT(most_threads_at_once(), 8);
    });
  }
}

void wait_for_a_tick_of_the_kernels_clock() {
  std::this_thread::sleep_for(std::chrono::milliseconds(25));
}

/// To the CPU that it is on.
void pin_this_thread() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
}

void expect_workers_on_the_callers_cpus() {
  const CpuSet callers = CpuSet::of_this_thread();
  meet_in_parallel_for(4, [&] { EXPECT_TRUE(CpuSet::of_this_thread() == callers); });
}

/// The CPUs of each of the process's threads.
std::vector<int> cpu_counts() {
  std::vector<int> counts;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    cpu_set_t cpus{};
    if (sched_getaffinity(std::stoi(task.path().filename()), sizeof(cpus), &cpus) == 0)
      counts.push_back(CPU_COUNT(&cpus));
  }
  return counts;
}

class Affinity : public testing::Test {
 protected:
  void SetUp() override {
    if (all_.count() < 2) GTEST_SKIP() << "it needs two CPUs";
    if (std::getenv("TADPOLE_THREADS") != nullptr) GTEST_SKIP() << "TADPOLE_THREADS is set";
  }

  const CpuSet all_ = CpuSet::of_this_thread();
};

TEST_F(Affinity, APinnedCallerWorksAlone) {
  support::expect_in_a_new_process([&] {
    meet_in_parallel_for(2, [] {});
    std::jthread([] {
      pin_this_thread();
      EXPECT_EQ(thread_limit(), 1);
      EXPECT_EQ(most_threads_at_once(), 1);
      set_thread_limit(4);
      EXPECT_EQ(most_threads_at_once(), 1);
      set_thread_limit(0);
    }).join();
    EXPECT_EQ(thread_limit(), std::min(all_.count(), read_cpu_quota().value_or(all_.count())));
    meet_in_parallel_for(2, [] {});
  });
}

TEST_F(Affinity, WorkersFollowTheCallerAndThenTheProcess) {
  support::expect_in_a_new_process([&] {
    // More threads than CPUs, so that a caller with one CPU has workers.
    const tbb::global_control workers(tbb::global_control::max_allowed_parallelism, all_.count() + 4);
    set_thread_limit(4);
    expect_workers_on_the_callers_cpus();
    std::jthread([] {
      pin_this_thread();
      expect_workers_on_the_callers_cpus();
      EXPECT_EQ(std::ranges::count(cpu_counts(), 1), 1) << "a worker stayed pinned";
    }).join();

    pin_this_thread();  // the process, after the workers have started
    wait_for_a_tick_of_the_kernels_clock();
    expect_workers_on_the_callers_cpus();
    EXPECT_GE(std::ranges::count(cpu_counts(), 1), 4) << "a worker left the process's CPUs";
    all_.confine_this_thread();
    wait_for_a_tick_of_the_kernels_clock();
    expect_workers_on_the_callers_cpus();
  });
}

}  // namespace
}  // namespace tadpole
