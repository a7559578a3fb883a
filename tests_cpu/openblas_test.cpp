// How OpenBLAS comes into a process. Each test runs in a new one, which has not multiplied yet.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "call_support.h"
#include "process_support.h"
#include "tadpole/op.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

constexpr int64_t kSide = 300;

bool multiplies() {
  const NDArray ones = NDArray::scalar(1.0F).broadcast_to({kSide, kSide}).copy();
  return find_op("matmul").run({ones, ones})[0].to_vector<float>() ==
         std::vector<float>(kSide * kSide, kSide);
}

bool has_openblas() {
  std::ostringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().find("libopenblas") != std::string::npos;
}

using support::thread_count;

void expect_in_a_new_process(void (*checks)()) {
  support::expect_in_a_new_process([=] {
    set_thread_limit(1);
    checks();
  });
}

TEST(OpenBlas, LoadsOnTheFirstProductAndStartsNoThread) {
  expect_in_a_new_process([] {
    setenv("OPENBLAS_NUM_THREADS", "4", 1);
    const int64_t threads = thread_count();
    find_op("nonzero").run({NDArray::scalar(1.0F)});
    EXPECT_FALSE(has_openblas());
    EXPECT_TRUE(multiplies());
    EXPECT_TRUE(has_openblas());
    EXPECT_EQ(thread_count(), threads);
    EXPECT_STREQ(std::getenv("OPENBLAS_NUM_THREADS"), "4");
  });
}

TEST(OpenBlas, TheHostsCopyKeepsItsThreads) {
  expect_in_a_new_process([] {
    void* hosts = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(hosts, nullptr);
    const auto threads = reinterpret_cast<int (*)()>(dlsym(hosts, "openblas_get_num_threads"));
    reinterpret_cast<void (*)(int)>(dlsym(hosts, "openblas_set_num_threads"))(3);
    const int before = threads();
    EXPECT_TRUE(multiplies());
    EXPECT_EQ(threads(), before);
  });
}

TEST(OpenBlas, TooLittleAddressSpaceIsAnErrorThatPasses) {
  expect_in_a_new_process([] {
    support::leave_address_space(120 << 20);
    EXPECT_TRUE(support::throws(multiplies, {"matmul", "OpenBLAS"}, ErrorCode::kOutOfMemory));
    support::leave_address_space(1000 << 20);
    EXPECT_TRUE(multiplies());
  });
}

TEST(OpenBlas, ALibraryThatCannotLoadIsAnErrorThatNamesIt) {
  const std::filesystem::path folder = testing::TempDir() + "tadpole_openblas_" + std::to_string(getpid());
  const char* found = std::getenv("LD_LIBRARY_PATH");
  const std::string old_path = found != nullptr ? found : "";
  // The new process runs these lines too, and must leave nothing of its own behind.
  const bool is_first = old_path.find("tadpole_openblas_") == std::string::npos;
  if (is_first) {
    std::filesystem::create_directory(folder);
    std::ofstream(folder / "libopenblas.so.0") << "not a library";
    setenv("LD_LIBRARY_PATH", (folder.string() + ":" + old_path).c_str(), 1);
  }
  expect_in_a_new_process([] {
    for (int attempt = 0; attempt < 20; ++attempt) {  // more than there are linker namespaces
      EXPECT_TRUE(support::throws(multiplies, {"matmul", "cannot load OpenBLAS", "libopenblas.so.0"},
                                  ErrorCode::kUnsupported));
    }
  });
  setenv("LD_LIBRARY_PATH", old_path.c_str(), 1);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace tadpole
