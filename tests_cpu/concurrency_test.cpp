// Many caller threads, and a forked child.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <future>
#include <string>
#include <vector>

#include "conformance/runner.h"
#include "tadpole/runtime.h"

namespace {

using Failures = std::vector<std::string>;

/// Runs `count` cases of a suite, which begin at `first` and skip through it.
Failures run_some(const std::string& name, int64_t first, int64_t count) {
  for (const conformance::Suite& whole : conformance::all_suites()) {
    if (whole.name != name) continue;
    const auto make = [&](conformance::Random& random, int64_t index) {
      return whole.make(random, (first + 7 * index) % whole.case_count);
    };
    return conformance::run_suite({name + std::to_string(first), count, whole.scale, make},
                                  *conformance::make_cpu_backend(), {{"as it is", [] {}}});
  }
  return {"no suite is named " + name};
}

class Concurrency : public testing::Test {
 protected:
  void SetUp() override { tadpole::set_thread_limit(4); }
  void TearDown() override { tadpole::set_thread_limit(0); }

 private:
  tbb::global_control workers_{tbb::global_control::max_allowed_parallelism, 8};
};

TEST_F(Concurrency, ManyCallersGetTheirOwnResultsAndErrors) {
  std::vector<std::future<Failures>> callers;
  for (int64_t i = 0; i < 6; ++i) {
    callers.push_back(std::async(std::launch::async, run_some, "mask_threaded_vectors", i, 3));
    callers.push_back(std::async(std::launch::async, run_some, i % 2 == 0 ? "where" : "mask_errors", i, 200));
  }
  for (auto& caller : callers) EXPECT_EQ(caller.get(), Failures{});
}

TEST_F(Concurrency, AForkedChildRunsOps) {
  ASSERT_EQ(run_some("mask_threaded_vectors", 2, 1), Failures{});  // starts the workers
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(120);  // a deadlock fails the test instead of hanging it
    _exit(run_some("mask_threaded_vectors", 3, 3).empty() ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(run_some("mask_threaded_vectors", 2, 1), Failures{});
}

}  // namespace
