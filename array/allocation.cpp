#include "array/allocation.h"

#include <sys/mman.h>

#include <cstdlib>

#include "tadpole/error.h"

namespace tadpole {
namespace {

constexpr uintptr_t kHugePageBytes = uintptr_t{2} << 20;

// Faulting in 4 KB pages costs several times what a kernel then spends writing them.
void prefer_huge_pages([[maybe_unused]] std::byte* data, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < 2 * kHugePageBytes) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kHugePageBytes;
  madvise(data + skipped, (bytes - skipped) / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
#endif
}

}  // namespace

// Aligned by hand: glibc's aligned_alloc splits off fragments that stop it reusing a freed block.
HostBuffer::HostBuffer(int64_t count, int64_t item_size) {
  int64_t bytes = 0;
  if (!__builtin_mul_overflow(count, item_size, &bytes)) {
    block_.reset(std::malloc(static_cast<size_t>(bytes) + kCacheLineBytes));
  }
  if (!block_) {
    fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate ", count, " x ", item_size, " bytes");
  }
  aligned_ =
      static_cast<std::byte*>(block_.get()) + -reinterpret_cast<uintptr_t>(block_.get()) % kCacheLineBytes;
  prefer_huge_pages(aligned_, static_cast<size_t>(bytes));
}

void HostBuffer::Free::operator()(void* block) const {
  std::free(block);
}

}  // namespace tadpole
