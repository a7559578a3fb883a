#include "runtime/allocation.h"

#include <new>

#include "runtime/block_cache.h"
#include "runtime/counted_heap.h"
#include "runtime/large_blocks.h"
#include "runtime/poison.h"
#include "tadpole/error.h"

namespace tadpole {
namespace {

// Large blocks from malloc tend to start at nearly one place in their pages. A loop that reads one and writes
// another then has its loads mistaken for the stores just made, and can take ten times as long.
constexpr int64_t kSkewBytes = 17 * kCacheLineBytes;
constexpr int64_t kMinSkewedBytes = int64_t{128} << 10;

/// Takes a shared_ptr's control block from a cache.
template <typename T>
struct CacheAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  explicit CacheAllocator(BlockCache* source) : cache(source) {}
  template <typename Other>
  CacheAllocator(const CacheAllocator<Other>& other)
      : cache(other.cache) {}  // NOLINT(google-explicit-constructor)

  bool operator==(const CacheAllocator&) const = default;

  T* allocate(size_t count) const {
    void* memory = cache->take(count * sizeof(T));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) const { cache->give_back(memory); }

  BlockCache* cache;
};

}  // namespace

// Aligned by hand: glibc's aligned_alloc splits off fragments that stop it reusing a freed block.
HostBuffer::HostBuffer(int64_t count, int64_t item_size) {
  int64_t bytes = 0;
  size_t padding = 0;
  if (!__builtin_mul_overflow(count, item_size, &bytes) && bytes >= 0 &&
      bytes <= INT64_MAX - kCacheLineBytes - kSkewBytes) {
    padding = static_cast<size_t>(kCacheLineBytes + (bytes >= kMinSkewedBytes ? kSkewBytes : 0));
    const size_t padded = static_cast<size_t>(bytes) + padding;
    BlockCache* cache = BlockCache::active();
    block_ = {cache != nullptr ? cache->take(padded) : counted_malloc(padded), Free{cache, padded}};
  }
  if (!block_) {
    fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate ", count, " x ", item_size, " bytes");
  }
  const size_t before =
      padding - kCacheLineBytes + -reinterpret_cast<uintptr_t>(block_.get()) % kCacheLineBytes;
  aligned_ = static_cast<std::byte*>(block_.get()) + before;
  prefer_huge_pages(aligned_, static_cast<size_t>(bytes));
  // The padding would hide a small overrun from ASan.
  ASAN_POISON_MEMORY_REGION(block_.get(), before);
  ASAN_POISON_MEMORY_REGION(aligned_ + bytes, padding - before);
}

void HostBuffer::Free::operator()(void* block) const {
  if (cache != nullptr) return cache->give_back(block);
  counted_free(block, bytes);
}

std::shared_ptr<HostBuffer> make_shared_buffer(int64_t count, int64_t item_size) {
  BlockCache* cache = BlockCache::active();
  if (cache == nullptr) return std::make_shared<HostBuffer>(count, item_size);
  return std::allocate_shared<HostBuffer>(CacheAllocator<HostBuffer>(cache), count, item_size);
}

}  // namespace tadpole
