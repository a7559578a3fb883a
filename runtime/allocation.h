// Every buffer that the library owns comes from here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "array/shape_math.h"

namespace tadpole {

class BlockCache;

inline constexpr int64_t kCacheLineBytes = 64;

/// Uninitialised host memory that starts on a cache line. Throws ErrorCode::kOutOfMemory.
class HostBuffer {
 public:
  HostBuffer() = default;
  explicit HostBuffer(int64_t count, int64_t item_size = 1);

  template <typename T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(aligned_);
  }

 private:
  struct Free {
    void operator()(void* block) const;

    BlockCache* cache;  ///< Null for a block from the heap.
    size_t bytes;
  };

  std::unique_ptr<void, Free> block_;
  std::byte* aligned_ = nullptr;
};

/// A HostBuffer with shared owners.
std::shared_ptr<HostBuffer> make_shared_buffer(int64_t count, int64_t item_size);

/// One block of scratch for each worker of a parallel_for, taken before the first write so that running out
/// of memory leaves the outputs alone. A small total lives on the stack.
class WorkerScratch {
 public:
  WorkerScratch(int workers, int64_t bytes_each) : pitch_(round_up(bytes_each, kCacheLineBytes)) {
    if (pitch_ > kStackBytes || workers * pitch_ > kStackBytes) heap_ = HostBuffer(workers, pitch_);
  }
  WorkerScratch(const WorkerScratch&) = delete;
  WorkerScratch& operator=(const WorkerScratch&) = delete;
  ~WorkerScratch() = default;

  std::byte* block(int worker) { return (heap_.data() != nullptr ? heap_.data() : stack_) + worker * pitch_; }

 private:
  static constexpr int64_t kStackBytes = 8192;

  int64_t pitch_;
  HostBuffer heap_;
  alignas(kCacheLineBytes) std::byte stack_[kStackBytes];
};

}  // namespace tadpole
