#include "runtime/counted_heap.h"

#include <atomic>
#include <cstdlib>

#include "runtime/large_blocks.h"
#include "tadpole/runtime.h"

namespace tadpole {
namespace {

// On a cache line of its own, since every thread that allocates writes it.
struct alignas(64) {
  std::atomic<size_t> bytes{0};
} in_use;

void* take_block(size_t bytes) {
  return bytes < kMinLargeBytes ? std::malloc(bytes) : take_large_block(bytes);
}

}  // namespace

void* counted_malloc(size_t bytes) noexcept {
  void* block = take_block(bytes);
  if (block == nullptr && free_kept_blocks()) block = take_block(bytes);
  if (block != nullptr) in_use.bytes.fetch_add(bytes, std::memory_order_relaxed);
  return block;
}

void counted_free(void* block, size_t bytes) noexcept {
  if (bytes < kMinLargeBytes) {
    std::free(block);
  } else {
    give_back_large_block(block);
  }
  in_use.bytes.fetch_sub(bytes, std::memory_order_relaxed);
}

void release_cached_memory() {
  free_kept_blocks();
}

size_t allocated_bytes() {
  return in_use.bytes.load(std::memory_order_relaxed);
}

}  // namespace tadpole
