#pragma once

#include <memory>

namespace tadpole {

/// Keeps the host memory that a thread frees, so that doing the same work again allocates nothing. One thread
/// uses it at a time, and it outlives every buffer and array that took memory from it.
class BlockCache {
 public:
  BlockCache();
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  /// Frees the blocks that nothing has taken since the last call.
  void trim() noexcept;

  /// While it lives, this thread's HostBuffers and new CPU arrays come from the cache.
  class Scope {
   public:
    explicit Scope(BlockCache& cache);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    BlockCache* outer_;
  };
};

}  // namespace tadpole
