#include "runtime/large_blocks.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "process_support.h"
#include "runtime/poison.h"
#include "tadpole/ndarray.h"
#include "tadpole/tadpole.h"

namespace tadpole {
namespace {

NDArray mebibytes(int64_t count) {
  return NDArray::empty(DataType::kUInt8, {count << 20});
}

int64_t mapped_mebibytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * getpagesize() >> 20;
}

class LargeBlocks : public testing::Test {
 protected:
  void SetUp() override {
    mebibytes(32);
    if (!free_kept_blocks()) GTEST_SKIP() << "this process keeps no blocks, as under ulimit -v";
  }
};

TEST_F(LargeBlocks, AreLentAgainOnlyForSizesNearTheirOwn) {
  const std::byte* first = mebibytes(64).bytes();
  EXPECT_EQ(mebibytes(64).bytes(), first);
  EXPECT_EQ(NDArray::empty(DataType::kUInt8, {(64 << 20) + 100'000}).bytes(), first);
  EXPECT_EQ(mebibytes(48).bytes(), first);
  EXPECT_NE(mebibytes(36).bytes(), first);
  EXPECT_NE(mebibytes(66).bytes(), first);
}

TEST_F(LargeBlocks, DoNotCountAsAllocatedWhileTheyWait) {
  const size_t before = tp_allocated_bytes();
  for (const int64_t size : {40, 40, 33}) {
    EXPECT_EQ(tp_allocated_bytes(), before);
    const NDArray array = mebibytes(size);
    EXPECT_NEAR(static_cast<double>(tp_allocated_bytes() - before), static_cast<double>(size << 20), 2000);
  }
}

TEST_F(LargeBlocks, StayWithinTheirBoundUntilReleased) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer keeps freed memory mapped";
  support::expect_in_a_new_process([] {
    const int64_t before = mapped_mebibytes();
    mebibytes(31);
    mebibytes(257);
    EXPECT_FALSE(free_kept_blocks());
    {
      std::vector<NDArray> arrays;
      for (int64_t size = 40; size < 60; ++size) arrays.push_back(mebibytes(size));
    }
    EXPECT_GT(mapped_mebibytes() - before, 190);
    EXPECT_LE(mapped_mebibytes() - before, 257);
    tp_release_cached_memory();
    EXPECT_LE(mapped_mebibytes() - before, 1);
  });
}

TEST_F(LargeBlocks, MakeRoomWhenAddressesRunOutAndAreThenNotKept) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer needs more addresses";
  support::expect_in_a_new_process([] {
    mebibytes(200);
    support::leave_address_space(8 << 20);
    EXPECT_NO_THROW(mebibytes(100));
    EXPECT_FALSE(free_kept_blocks());
  });
}

TEST_F(LargeBlocks, AreNotKeptAcrossAFork) {
  mebibytes(40);
  EXPECT_TRUE(support::passes_in_a_forked_child([] { EXPECT_FALSE(free_kept_blocks()); }));
  EXPECT_FALSE(free_kept_blocks());
}

TEST_F(LargeBlocks, HaveOneOwnerAmongThreadsAndForks) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer's malloc may be locked in the child";
  const auto own_one = [](int mark) {
    const NDArray array = mebibytes(32);
    array.bytes()[0] = static_cast<std::byte>(mark);
    std::this_thread::yield();
    EXPECT_EQ(array.bytes()[0], static_cast<std::byte>(mark));
  };
  std::vector<std::jthread> owners;
  for (int mark = 1; mark <= 3; ++mark) {
    owners.emplace_back([=](const std::stop_token& stop) {
      for (int round = 0; round < 200 || !stop.stop_requested(); ++round) own_one(mark);
    });
  }
  for (int round = 0; round < 10; ++round)
    EXPECT_TRUE(support::passes_in_a_forked_child([&] { own_one(4); }));
}

TEST_F(LargeBlocks, ArePoisonedWhileTheyWaitAndPastTheirEnd) {
#ifdef __SANITIZE_ADDRESS__
  constexpr size_t kBytes = kMinLargeBytes + 8;
  for (int round = 0; round < 2; ++round) {
    auto* memory = static_cast<std::byte*>(take_large_block(kBytes));
    EXPECT_EQ(__asan_region_is_poisoned(memory, kBytes), nullptr);
    EXPECT_TRUE(__asan_address_is_poisoned(memory + kBytes));
    give_back_large_block(memory);
    EXPECT_TRUE(__asan_address_is_poisoned(memory));
  }
#else
  GTEST_SKIP() << "needs AddressSanitizer";
#endif
}

}  // namespace
}  // namespace tadpole
