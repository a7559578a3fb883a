#include "heap_meter.h"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace heap {
namespace {

std::atomic<int64_t> allocations{0};
std::atomic<int64_t> bytes{0};

[[maybe_unused]] void count(size_t size) {
  ++allocations;
  bytes += static_cast<int64_t>(size);
}

}  // namespace

Use used_so_far() {
  return {allocations, bytes};
}

}  // namespace heap

#if defined(__GLIBC__) && !defined(TADPOLE_SANITIZED)

bool heap::is_metered() {
  return true;
}

// NOLINTBEGIN(readability-*): glibc's own names
extern "C" {

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept {
  heap::count(size);
  return __libc_malloc(size);
}

void* calloc(size_t count, size_t size) noexcept {
  heap::count(count * size);
  return __libc_calloc(count, size);
}

void* realloc(void* block, size_t size) noexcept {
  heap::count(size);
  return __libc_realloc(block, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
  heap::count(size);
  return __libc_memalign(alignment, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  *block = memalign(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND(readability-*)

#else

bool heap::is_metered() {
  return false;
}

#endif
