#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "conformance/backend.h"

namespace conformance {
namespace {

std::shared_ptr<uint8_t> allocate_guarded(size_t size, Guard guard) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t usable = (size + page - 1) / page * page;
  const size_t mapped = usable + 2 * page;
  void* mapping = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  uint8_t* first = static_cast<uint8_t*>(mapping) + page;
  std::shared_ptr<uint8_t> buffer(guard == Guard::kAfter ? first + usable - size : first,
                                  [=](uint8_t* /*data*/) { munmap(mapping, mapped); });
  if (mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  return buffer;
}

class CpuBackend final : public Backend {
 public:
  DLDevice device() const override { return {kDLCPU, 0}; }

  std::shared_ptr<uint8_t> allocate(size_t size, Guard guard) override {
    if (guard != Guard::kNone) return allocate_guarded(size, guard);
    constexpr std::align_val_t kAlignment{64};
    return {static_cast<uint8_t*>(::operator new(size, kAlignment)),
            [](uint8_t* data) { ::operator delete(data, kAlignment); }};
  }

  void upload(void* device_address, const void* host_address, size_t size) override {
    if (size != 0) std::memcpy(device_address, host_address, size);
  }

  void download(void* host_address, const void* device_address, size_t size) override {
    upload(host_address, device_address, size);
  }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() {
  return std::make_unique<CpuBackend>();
}

}  // namespace conformance
