#include "heap_meter.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <utility>

namespace heap {
namespace {

std::atomic<int64_t> allocations{0};
std::atomic<int64_t> bytes{0};

std::atomic<int64_t> locked_statics{0};
thread_local int64_t held_blocks = 0;

struct Shortage {
  int64_t spared = INT64_MAX;
  bool lasts = false;
};

thread_local Shortage shortage;

[[maybe_unused]] bool refuses() {
  const int64_t spared = shortage.spared--;
  if (spared > 0 || (spared < 0 && !shortage.lasts)) return false;
  errno = ENOMEM;
  return true;
}

template <typename Allocate>
void* metered(size_t size, const Allocate& allocate) {
  ++allocations;
  bytes += static_cast<int64_t>(size);
  void* block = refuses() ? nullptr : allocate();
  if (block != nullptr) ++held_blocks;
  return block;
}

}  // namespace

Use used_so_far() {
  return {allocations, bytes};
}

int64_t blocks_held_by_this_thread() {
  return held_blocks;
}

void start_shortage(int64_t spared, bool lasts) {
  shortage = {spared, lasts};
}

bool end_shortage() {
  return std::exchange(shortage, {}).spared < 0;
}

int64_t statics_locked_by_library() {
  return locked_statics;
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
void __libc_free(void* block);

void* malloc(size_t size) noexcept {
  return heap::metered(size, [=] { return __libc_malloc(size); });
}

void* calloc(size_t count, size_t size) noexcept {
  return heap::metered(count * size, [=] { return __libc_calloc(count, size); });
}

void* realloc(void* block, size_t size) noexcept {
  void* moved = heap::metered(size, [=] { return __libc_realloc(block, size); });
  if (block != nullptr && moved != nullptr) --heap::held_blocks;
  return moved;
}

void* memalign(size_t alignment, size_t size) noexcept {
  return heap::metered(size, [=] { return __libc_memalign(alignment, size); });
}

void free(void* block) noexcept {
  if (block != nullptr) --heap::held_blocks;
  __libc_free(block);
}

void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  const long mapped =
      heap::refuses() ? -1 : syscall(SYS_mmap, address, size, protection, flags, file, offset);
  if (mapped != -1) ++heap::held_blocks;
  return reinterpret_cast<void*>(mapped);
}

int munmap(void* address, size_t size) noexcept {
  --heap::held_blocks;
  return static_cast<int>(syscall(SYS_munmap, address, size));
}

// oneTBB's start calls this several times, and glibc 2.36 crashes in the second call that finds no memory.
void* dlopen(const char* file, int mode) noexcept {
  const heap::Shortage paused = heap::shortage;
  if (paused.lasts) heap::shortage = {};
  void* handle = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(file, mode);
  if (paused.lasts) heap::shortage = paused;
  return handle;
}

int __cxa_guard_acquire(int64_t* guard) {
  Dl_info caller{};
  if (dladdr(__builtin_return_address(0), &caller) != 0 &&
      std::strstr(caller.dli_fname, "libtadpole.so") != nullptr)
    ++heap::locked_statics;
  return reinterpret_cast<int (*)(int64_t*)>(dlsym(RTLD_NEXT, "__cxa_guard_acquire"))(guard);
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
