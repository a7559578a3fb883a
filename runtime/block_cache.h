#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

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

  /// The cache of this thread's innermost Scope, or null.
  static BlockCache* active() noexcept;

  /// As malloc, for at most INT64_MAX bytes.
  void* take(size_t bytes) noexcept;
  void give_back(void* memory) noexcept;

 private:
  struct Block;

  /// Eight for each power of two, so that a block is at most an eighth larger than it need be.
  static constexpr size_t kSizeClasses = size_t{8} * 64;

  Block* allocate(size_t size_class) noexcept;
  void free_idle_blocks(uint64_t last_taken_before) noexcept;

  std::array<Block*, kSizeClasses> idle_{};
  uint64_t round_ = 0;  ///< Counts the calls of trim().
  size_t blocks_ = 0;
  size_t blocks_taken_this_round_ = 0;
};

}  // namespace tadpole
