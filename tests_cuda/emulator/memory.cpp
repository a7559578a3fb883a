#include "emulator/memory.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstdlib>
#include <map>

#include "emulator/grid.h"

namespace emulator {
namespace {

constexpr size_t kAlignment = 256;

/// From this size on, memory is neither filled nor poisoned, so that only the pages in use cost anything.
constexpr size_t kSparseBytes = size_t{1} << 30;

std::map<const void*, Allocation*>& allocations() {
  static auto& all = *new std::map<const void*, Allocation*>;
  return all;
}

}  // namespace

std::shared_ptr<Allocation> Allocation::make(size_t bytes, int device) {
  void* data = nullptr;
  if (bytes >= kSparseBytes) {
    data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) return nullptr;
    madvise(data, bytes, MADV_NOHUGEPAGE);
  } else if (posix_memalign(&data, kAlignment, bytes) != 0) {
    return nullptr;
  }
  return std::make_shared<Allocation>(static_cast<std::byte*>(data), bytes, device);
}

Allocation* Allocation::find(const void* address) {
  const auto next = allocations().upper_bound(address);
  if (next == allocations().begin()) return nullptr;
  Allocation* found = std::prev(next)->second;
  return address < found->data_ + found->bytes_ ? found : nullptr;
}

Allocation::Allocation(std::byte* data, size_t bytes, int device)
    : data_(data), bytes_(bytes), device_(device) {
  allocations()[data] = this;
  set_poisoned(true);
}

Allocation::~Allocation() {
  allocations().erase(data_);
  if (is_sparse()) {
    munmap(data_, bytes_);
  } else {
    std::free(data_);
  }
}

bool Allocation::holds(const void* address, size_t bytes) const {
  return alive_ && address >= data_ && static_cast<const std::byte*>(address) + bytes <= data_ + bytes_;
}

void Allocation::begin_life() {
  alive_ = true;
  if (is_sparse()) return;
  set_poisoned(false);
  fill_with_garbage(data_, bytes_);
  set_poisoned(true);
}

bool Allocation::is_sparse() const {
  return bytes_ >= kSparseBytes;
}

void Allocation::set_poisoned(bool poisoned) const {
  if (is_sparse()) return;
  ASAN_UNPOISON_MEMORY_REGION(data_, poisoned ? 0 : bytes_);
  ASAN_POISON_MEMORY_REGION(data_, poisoned ? bytes_ : 0);
}

DeviceAccess::DeviceAccess(int device) : device_(device) {
  set_poisoned(false);
}

DeviceAccess::~DeviceAccess() {
  set_poisoned(true);
}

void DeviceAccess::set_poisoned(bool poisoned) const {
  for (const auto& [address, allocation] : allocations()) {
    if (allocation->alive_ && (device_ == kEveryDevice || device_ == allocation->device_))
      allocation->set_poisoned(poisoned);
  }
}

}  // namespace emulator
