#include "runtime/large_blocks.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "runtime/poison.h"

namespace tadpole {
namespace {

/// The memory that it lends follows it.
struct alignas(std::max_align_t) LargeBlock {
  LargeBlock* older;
  size_t capacity;
};

constexpr size_t kHugePageBytes = size_t{2} << 20;

// Capacities are rounded up to this, so that a result which grows a little with each call still fits.
constexpr size_t kCapacityStep = size_t{1} << 20;

// This is MADV_COLLAPSE, which older headers lack and kernels before 6.1 refuse.
constexpr int kCollapseAdvice = 25;

constinit std::mutex kept_mutex;
LargeBlock* newest_kept = nullptr;

// Pages that a fork has shared are copied in small pieces at the next write, so none are kept across one.
[[maybe_unused]] const int kKeptForkHandlers = pthread_atfork(
    [] {
      free_kept_blocks();
      kept_mutex.lock();
    },
    [] { kept_mutex.unlock(); }, [] { kept_mutex.unlock(); });

/// The newest block that fits and is at most half as large again, or null.
LargeBlock* take_kept(size_t bytes) {
  const std::lock_guard lock(kept_mutex);
  for (LargeBlock** link = &newest_kept; *link != nullptr; link = &(*link)->older) {
    const size_t capacity = (*link)->capacity;
    if (capacity >= bytes && capacity - bytes <= bytes / 2) return std::exchange(*link, (*link)->older);
  }
  return nullptr;
}

/// Adds `block` unless it is null, and frees the oldest blocks past `limit` bytes. Returns whether it freed
/// any.
bool keep_within(size_t limit, LargeBlock* block) {
  std::unique_lock lock(kept_mutex);
  if (block != nullptr) block->older = std::exchange(newest_kept, block);
  LargeBlock** link = &newest_kept;
  for (; *link != nullptr && (*link)->capacity <= limit; link = &(*link)->older) limit -= (*link)->capacity;
  LargeBlock* excess = std::exchange(*link, nullptr);
  lock.unlock();
  if (excess == nullptr) return false;
  while (excess != nullptr) std::free(std::exchange(excess, excess->older));
  return true;
}

/// madvise for the whole huge pages in a range that is at least two long. Returns whether it was accepted.
bool advise_huge_pages_within(void* data, size_t bytes, int advice) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePageBytes;
  const size_t whole = (bytes - skipped) / kHugePageBytes * kHugePageBytes;
  return madvise(static_cast<std::byte*>(data) + skipped, whole, advice) == 0;
}

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/// A kept block must not make another allocation fail. So the kernel may take its pages whenever it is short
/// of them, and nothing is kept under a limit that counts addresses.
bool can_keep(LargeBlock* block) {
  return block->capacity <= kMaxKeptBytes && !is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA) &&
         advise_huge_pages_within(block + 1, block->capacity, MADV_FREE);
}

}  // namespace

void prefer_huge_pages(void* data, size_t bytes) noexcept {
  if (bytes >= 2 * kHugePageBytes) advise_huge_pages_within(data, bytes, MADV_HUGEPAGE);
}

void* take_large_block(size_t bytes) noexcept {
  LargeBlock* block = take_kept(bytes);
  if (block == nullptr) {
    const size_t capacity = bytes + -bytes % kCapacityStep;
    void* memory = std::malloc(sizeof(LargeBlock) + capacity);
    if (memory == nullptr) return nullptr;
    block = ::new (memory) LargeBlock{nullptr, capacity};
    // A heap may hand back small pages, and each of those is slow to write after every MADV_FREE.
    if (capacity <= kMaxKeptBytes) advise_huge_pages_within(block + 1, capacity, kCollapseAdvice);
  }
  ASAN_UNPOISON_MEMORY_REGION(block + 1, bytes);
  ASAN_POISON_MEMORY_REGION(reinterpret_cast<std::byte*>(block + 1) + bytes, block->capacity - bytes);
  return block + 1;
}

void give_back_large_block(void* memory) noexcept {
  LargeBlock* block = static_cast<LargeBlock*>(memory) - 1;
  if (!can_keep(block)) return std::free(block);
  ASAN_POISON_MEMORY_REGION(memory, block->capacity);
  keep_within(kMaxKeptBytes, block);
}

bool free_kept_blocks() noexcept {
  return keep_within(0, nullptr);
}

}  // namespace tadpole
