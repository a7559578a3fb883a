#include "cuda/runtime/memory.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "cuda/runtime/devices.h"
#include "cuda/runtime/runtime.h"
#include "cuda/runtime/stream_order.h"
#include "runtime/device.h"
#include "runtime/tally.h"

namespace tadpole::cuda {
namespace {

// What a pool keeps across a synchronisation. With none, every call would map its scratch afresh; with no
// bound, other processes would never get the memory back.
constexpr uint64_t kKeptBytes = uint64_t{1} << 30;

struct Block {
  /// Notes that the array queues no more work on one of its streams. The last of them frees the memory.
  void finish_on(size_t user) {
    cudaStream_t stream = users[user].reached_from_here();
    if (users.size() > 1) {
      finished.push_back(record_event(stream));
    } else {
      for (const Event& event : finished) queue_wait(stream, event);
      succeeded(cudaFreeAsync(address, stream));
    }
    users.erase(users.begin() + static_cast<ptrdiff_t>(user));
  }

  /// Finishes on each stream that `is_ready` accepts, the first user last. Says whether the memory is freed.
  template <typename IsReady>
  bool finish_where(const IsReady& is_ready) {
    for (size_t user = users.size(); user-- > 0;) {
      if (is_ready(users[user].reached_from_here())) finish_on(user);
    }
    return users.empty();
  }

  void* address;
  int device;
  bool captured;                     ///< A graph owns the memory.
  std::vector<ThreadsStream> users;  ///< The stream that made it, and then those that share it.
  std::vector<Event> finished = {};
};

struct Pools {
  std::mutex mutex;  ///< It also guards the users of every block that an array still holds.
  std::map<int, cudaMemPool_t> by_device;

  /// A capture can free only its own memory, so other blocks wait for their stream's next use outside one.
  std::list<Block> waiting;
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

/// Other streams than these two may have been destroyed since their arrays were dropped.
void free_waiting(int device) {
  const std::lock_guard lock(pools().mutex);
  pools().waiting.remove_if([&](Block& block) {
    return block.device == device && block.finish_where([](cudaStream_t stream) {
      return stream == current_stream() || (stream == nullptr && runs_its_work(stream));
    });
  });
}

/// The deleter of an array's memory.
struct Release {
  void operator()(void* /*address*/) noexcept {
    try {
      const DeviceScope scope({DeviceType::kCuda, block.device});
      const RelaxedCapture relaxed;
      if (block.finish_where([&](cudaStream_t stream) { return block.captured || runs_its_work(stream); }))
        return;
      const std::lock_guard lock(pools().mutex);
      pools().waiting.push_back(std::move(block));
    } catch (const std::exception&) {
      // The process is ending, or is a forked child, or has lost the device: the memory goes with its
      // context.
    }
  }

  Block block;
  Tally tally;
};

}  // namespace

std::shared_ptr<void> allocate(int64_t bytes) {
  if (bytes == 0) return nullptr;
  const RelaxedCapture relaxed;
  Block block{nullptr, thread_state().device, is_capturing(), {ThreadsStream()}};
  if (!block.captured) free_waiting(block.device);
  const cudaError_t status = cudaMallocFromPoolAsync(&block.address, static_cast<size_t>(bytes),
                                                     pool_of(block.device), current_stream());
  if (!succeeded(status) && status == cudaErrorMemoryAllocation) {
    fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate ", bytes, " bytes on cuda:", block.device);
  }
  check(status, "allocate memory");
  void* address = block.address;
  return {address, Release{std::move(block), Tally(Tallied::kDeviceBytes, static_cast<size_t>(bytes))}};
}

void share_with_stream(const std::shared_ptr<void>& memory) {
  auto* release = std::get_deleter<Release>(memory);
  if (release == nullptr) {
    fail(ErrorCode::kInvalidArgument,
         "cannot share the array with a stream: Tadpole did not allocate it, so its owner must order the "
         "streams");
  }
  const RelaxedCapture relaxed;
  const std::lock_guard lock(pools().mutex);
  std::vector<ThreadsStream>& users = release->block.users;
  const ThreadsStream newcomer;
  if (newcomer == users.front()) return;
  cudaStream_t maker = users.front().reached_from_here();
  if (release->block.captured || is_capturing() || !runs_its_work(maker)) {
    fail(ErrorCode::kUnsupported,
         "cannot share an array with a stream during a capture, or one made in a capture");
  }
  queue_wait(current_stream(), record_event(maker));
  if (std::ranges::find(users, newcomer) == users.end()) users.push_back(newcomer);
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

}  // namespace tadpole::cuda
