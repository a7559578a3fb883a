#include "runtime/counted_heap.h"

#include <atomic>
#include <cstdlib>

#include "tadpole/runtime.h"

namespace tadpole {
namespace {

// On a cache line of its own, since every thread that allocates writes it.
struct alignas(64) {
  std::atomic<size_t> bytes{0};
} in_use;

}  // namespace

void* counted_malloc(size_t bytes) noexcept {
  void* block = std::malloc(bytes);
  if (block != nullptr) in_use.bytes.fetch_add(bytes, std::memory_order_relaxed);
  return block;
}

void counted_free(void* block, size_t bytes) noexcept {
  std::free(block);
  in_use.bytes.fetch_sub(bytes, std::memory_order_relaxed);
}

size_t allocated_bytes() {
  return in_use.bytes.load(std::memory_order_relaxed);
}

}  // namespace tadpole
