// A product leaves its host as it was. Each test runs in a new process, which has not multiplied yet.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <array>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "process_support.h"
#include "tadpole/op.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

bool multiplies() {
  constexpr int64_t kSide = 300;
  const NDArray ones = NDArray::scalar(1.0F).broadcast_to({kSide, kSide}).copy();
  return find_op("matmul").run({ones, ones})[0].to_vector<float>() ==
         std::vector<float>(kSide * kSide, kSide);
}

/// A file that is loaded twice is listed twice.
std::multiset<std::string> mapped_code() {
  std::multiset<std::string> files;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") != std::string::npos) files.insert(line.substr(line.rfind(' ') + 1));
  }
  return files;
}

void expect_in_a_new_host(void (*checks)()) {
  support::expect_in_a_new_process([=] {
    set_thread_limit(1);
    checks();
  });
}

TEST(MatmulHost, GetsNoSecondLibcOrOtherLibraryAndNoThread) {
  expect_in_a_new_host([] {
    const int64_t threads = support::thread_count();
    const std::multiset<std::string> before = mapped_code();
    ASSERT_FALSE(before.empty());
    EXPECT_TRUE(multiplies());
    EXPECT_EQ(mapped_code(), before);
    EXPECT_EQ(support::thread_count(), threads);
    for (const std::string& file : before) {
      for (const char* name : {"/libgomp", "/libomp", "/libiomp", "/libopenblas"}) {
        EXPECT_EQ(file.find(name), std::string::npos) << file;
      }
    }
  });
}

TEST(MatmulHost, KeepsItsThreadSpecificData) {
  expect_in_a_new_host([] {
    std::array<pthread_key_t, 40> keys{};
    for (pthread_key_t& key : keys) {
      ASSERT_EQ(pthread_key_create(&key, nullptr), 0);
      ASSERT_EQ(pthread_setspecific(key, &key), 0);
    }
    EXPECT_TRUE(multiplies());
    for (pthread_key_t& key : keys) EXPECT_EQ(pthread_getspecific(key), &key);
  });
}

TEST(MatmulHost, KeepsTheThreadCountOfItsOpenBlas) {
  expect_in_a_new_host([] {
    void* openblas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(openblas, nullptr) << "this test needs libopenblas0-pthread";
    const auto threads = reinterpret_cast<int (*)()>(dlsym(openblas, "openblas_get_num_threads"));
    reinterpret_cast<void (*)(int)>(dlsym(openblas, "openblas_set_num_threads"))(3);
    const int before = threads();
    EXPECT_TRUE(multiplies());
    EXPECT_EQ(threads(), before);
  });
}

TEST(MatmulHost, NeedsLittleAddressSpace) {
  expect_in_a_new_host([] {
    support::leave_address_space(20 << 20);
    EXPECT_TRUE(multiplies());
  });
}

}  // namespace
}  // namespace tadpole
