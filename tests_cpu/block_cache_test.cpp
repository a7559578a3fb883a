#include "runtime/block_cache.h"

#include <gtest/gtest.h>

#include <cstring>
#include <thread>

#include "runtime/allocation.h"
#include "tadpole/ndarray.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace tadpole {
namespace {

const std::byte* address_of_new_array(int64_t bytes) {
  const NDArray array = NDArray::empty(DataType::kUInt8, {bytes});
  std::memset(array.bytes(), 1, static_cast<size_t>(bytes));
  return array.bytes();
}

TEST(BlockCache, LendsABlockAgainOnlyForSizesNearItsOwn) {
  BlockCache cache;
  const BlockCache::Scope scope(cache);
  const std::byte* first = address_of_new_array(100'000);
  EXPECT_EQ(address_of_new_array(100'000), first);
  EXPECT_EQ(address_of_new_array(100'100), first);
  EXPECT_NE(address_of_new_array(85'000), first);
  EXPECT_NE(address_of_new_array(115'000), first);
  cache.trim();
  EXPECT_EQ(address_of_new_array(100'000), first);
}

TEST(BlockCache, KeepsBlocksInUseApartAndAlignedThroughTrimming) {
  BlockCache cache;
  const BlockCache::Scope scope(cache);
  std::vector<NDArray> arrays;
  for (int64_t bytes = 0; bytes < 600; ++bytes) {
    address_of_new_array(bytes);
    arrays.push_back(NDArray::empty(DataType::kUInt8, {bytes}));
    std::memset(arrays.back().bytes(), static_cast<uint8_t>(bytes), static_cast<size_t>(bytes));
    cache.trim();
  }
  for (const NDArray& array : arrays) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(array.bytes()) % kCacheLineBytes, 0U);
    EXPECT_EQ(array.to_vector<uint8_t>(),
              std::vector(static_cast<size_t>(array.size()), static_cast<uint8_t>(array.size())));
  }
}

TEST(BlockCache, ScopesNestAndBelongToOneThread) {
  BlockCache outer;
  BlockCache inner;
  {
    const BlockCache::Scope outer_scope(outer);
    {
      const BlockCache::Scope inner_scope(inner);
      EXPECT_EQ(BlockCache::active(), &inner);
      std::thread([] { EXPECT_EQ(BlockCache::active(), nullptr); }).join();
    }
    EXPECT_EQ(BlockCache::active(), &outer);
  }
  EXPECT_EQ(BlockCache::active(), nullptr);
}

TEST(BlockCache, RefusesWhatCannotBeAllocated) {
  BlockCache cache;
  const BlockCache::Scope scope(cache);
  EXPECT_THROW(HostBuffer{int64_t{1} << 59}, Error);
  EXPECT_THROW(HostBuffer{INT64_MAX}, Error);
  EXPECT_NE(address_of_new_array(100), nullptr);
}

TEST(BlockCache, AnIdleBlockIsPoisoned) {
#ifdef __SANITIZE_ADDRESS__
  BlockCache cache;
  auto* memory = static_cast<std::byte*>(cache.take(1000));
  EXPECT_FALSE(__asan_address_is_poisoned(memory + 999));
  EXPECT_TRUE(__asan_address_is_poisoned(memory + 1000));
  cache.give_back(memory);
  EXPECT_TRUE(__asan_address_is_poisoned(memory));
#else
  GTEST_SKIP() << "needs AddressSanitizer";
#endif
}

TEST(HostBuffer, ItsPaddingIsPoisoned) {
#ifdef __SANITIZE_ADDRESS__
  const auto check = [] {
    for (const int64_t bytes : {1, 8, 63, 64, 1001}) {
      const HostBuffer buffer(bytes);
      EXPECT_EQ(__asan_region_is_poisoned(buffer.data(), bytes), nullptr);
      EXPECT_TRUE(__asan_address_is_poisoned(buffer.data() + bytes));
    }
  };
  check();
  BlockCache cache;
  const BlockCache::Scope scope(cache);
  check();
#else
  GTEST_SKIP() << "needs AddressSanitizer";
#endif
}

}  // namespace
}  // namespace tadpole
