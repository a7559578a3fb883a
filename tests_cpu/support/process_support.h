// Running checks in another process or on another stack, for tests.
#pragma once

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <span>

namespace support {

#ifdef TADPOLE_SANITIZED
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

using Checks = std::function<void()>;

/// A deadlock ends the process instead of hanging the test.
[[noreturn]] inline void exit_with_outcome_of(const Checks& checks) {
  alarm(120);
  checks();
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
  _exit(result.Failed() ? 1 : 0);
}

/// Runs checks, which must print nothing, in a process where the library has done nothing yet, and gives
/// their answer. It is true in the new processes of later calls, which pass over this one.
inline bool ask_a_new_process(const std::function<bool()>& checks) {
  constexpr int kNo = 3;
  bool answer = true;
  const auto has_answered = [&](int status) {
    answer = status == 0;
    return answer || testing::ExitedWithCode(kNo)(status);
  };
  const auto ask = [&] {
    if (!checks() && !testing::Test::HasFailure()) _exit(kNo);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // runs the program again instead of only forking
  EXPECT_EXIT(exit_with_outcome_of(ask), has_answered, "^$");
  return answer;
}

inline void expect_in_a_new_process(const Checks& checks) {
  ask_a_new_process([&] {
    checks();
    return true;
  });
}

inline testing::AssertionResult passes_in_a_forked_child(const Checks& checks) {
  const pid_t child = fork();
  if (child == 0) exit_with_outcome_of(checks);
  int status = -1;
  waitpid(child, &status, 0);
  return testing::AssertionResult(status == 0) << "the child's status is " << status;
}

inline int64_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// Limits the address space to what is mapped now and `bytes` more.
inline void leave_address_space(rlim_t bytes) {
  rlimit limit{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &limit), 0);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  limit.rlim_cur = pages * getpagesize() + bytes;
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

/// Fails if the checks would not fit on a thread with the stack that docs/semantics.md asks for, and the JVM
/// binding relies on. They get a larger one, so that the failure can say how much they used. Only an
/// optimised library without sanitizers makes that promise.
inline void expect_on_a_small_stack(Checks checks) {
#ifdef NDEBUG
  constexpr bool kIsPromised = !kIsSanitized;
#else
  constexpr bool kIsPromised = false;
#endif
  if (!kIsPromised) return checks();
  constexpr int64_t kPromisedBytes = 160 << 10;
  constexpr size_t kBytes = 2 << 20;
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory, kBytes);
  const auto start = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<Checks*>(function))());
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &checks), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);

  const std::span words(static_cast<const int64_t*>(memory), kBytes / sizeof(int64_t));
  const int64_t used = 8 * (words.end() - std::find_if(words.begin(), words.end(), std::identity()));
  testing::Test::RecordProperty("stack_bytes", static_cast<int>(used));
  EXPECT_LE(used, kPromisedBytes) << "bytes of stack";
  munmap(memory, kBytes);
}

}  // namespace support
