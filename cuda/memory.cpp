#include "cuda/memory.h"

#include <map>
#include <mutex>
#include <vector>

#include "array/device.h"
#include "cuda/devices.h"
#include "cuda/runtime.h"

namespace tadpole::cuda {
namespace {

// What a pool keeps across a synchronisation. With none, every call would map its scratch afresh; with no
// bound, other processes would never get the memory back.
constexpr uint64_t kKeptBytes = uint64_t{1} << 30;

struct Block {
  void* address;
  int device;
  cudaStream_t stream;
  bool captured;  ///< A graph owns the memory.
};

struct Pools {
  std::mutex mutex;
  std::map<int, cudaMemPool_t> by_device;

  /// A capture can free only its own memory, so other blocks wait for their stream's next use outside one.
  std::vector<Block> waiting;
};

Pools& pools() {
  static auto* const instance = new Pools;  // never destroyed: arrays may be freed during exit
  return *instance;
}

cudaMemPool_t pool_of(int device) {
  const std::lock_guard lock(pools().mutex);
  cudaMemPool_t& pool = pools().by_device[device];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t created = nullptr;
  check(cudaMemPoolCreate(&created, &properties), "create a memory pool");
  pool = created;
  uint64_t threshold = kKeptBytes;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "set up the memory pool");
  return pool;
}

void free_waiting(int device, cudaStream_t stream) {
  const std::lock_guard lock(pools().mutex);
  std::erase_if(pools().waiting, [&](const Block& block) {
    if (block.device != device || block.stream != stream) return false;
    succeeded(cudaFreeAsync(block.address, stream));
    return true;
  });
}

void free_block(const Block& block) {
  const RelaxedCapture relaxed;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const bool known = succeeded(cudaStreamIsCapturing(block.stream, &status));
  if (known && (status == cudaStreamCaptureStatusNone || block.captured)) {
    succeeded(cudaFreeAsync(block.address, block.stream));
  } else {
    const std::lock_guard lock(pools().mutex);
    pools().waiting.push_back(block);
  }
}

void release(const Block& block) noexcept {
  try {
    const DeviceScope scope({DeviceType::kCuda, block.device});
    free_block(block);
  } catch (const std::exception&) {
    // The process is ending, or is a forked child, or has lost the device: the memory goes with its context.
  }
}

void copy_and_wait(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  require_no_capture("a copy between the CPU and a GPU");
  const RelaxedCapture relaxed;
  check(cudaMemcpyAsync(to, from, bytes, kind, current_stream()), "copy between the CPU and the GPU");
  wait_for_stream();
}

}  // namespace

std::shared_ptr<void> allocate(int64_t bytes) {
  if (bytes == 0) return nullptr;
  const RelaxedCapture relaxed;
  Block block{nullptr, thread_state().device, current_stream(), is_capturing()};
  if (!block.captured) free_waiting(block.device, block.stream);
  const cudaError_t status = cudaMallocFromPoolAsync(&block.address, static_cast<size_t>(bytes),
                                                     pool_of(block.device), block.stream);
  if (!succeeded(status) && status == cudaErrorMemoryAllocation) {
    fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate ", bytes, " bytes on cuda:", block.device);
  }
  check(status, "allocate memory");
  return {block.address, [block](void* /*address*/) { release(block); }};
}

void require_reachable(const void* address) {
  if (is_capturing()) return;
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "look up its address");
  if (attributes.type == cudaMemoryTypeUnregistered || attributes.type == cudaMemoryTypeHost) {
    fail(ErrorCode::kInvalidArgument, "its data is not in a GPU's memory");
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != thread_state().device) {
    fail(ErrorCode::kInvalidArgument, "its data is on cuda:", attributes.device);
  }
}

void upload(void* device, const void* host, size_t bytes) {
  copy_and_wait(device, host, bytes, cudaMemcpyHostToDevice);
}

void download(void* host, const void* device, size_t bytes) {
  copy_and_wait(host, device, bytes, cudaMemcpyDeviceToHost);
}

}  // namespace tadpole::cuda
