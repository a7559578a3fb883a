#include "runtime/block_cache.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "runtime/counted_heap.h"
#include "runtime/poison.h"

namespace tadpole {
namespace {

thread_local BlockCache* active_cache = nullptr;

/// A class holds 9 to 16 times a power of two, from 72 bytes up.
size_t size_class_of(size_t bytes) {
  const size_t last = std::max<size_t>(bytes, 65) - 1;
  const auto shift = static_cast<size_t>(std::bit_width(last)) - 4;
  return 8 * shift + (last >> shift) % 8;
}

size_t capacity_of(size_t size_class) {
  return (9 + size_class % 8) << (size_class / 8);
}

}  // namespace

/// The memory that it lends follows it.
struct alignas(std::max_align_t) BlockCache::Block {
  Block* next_idle;
  size_t size_class;
  uint64_t last_taken;  ///< The round in which it was last taken.
};

BlockCache::BlockCache() = default;

BlockCache::~BlockCache() {
  free_idle_blocks(UINT64_MAX);
}

BlockCache::Scope::Scope(BlockCache& cache) : outer_(std::exchange(active_cache, &cache)) {}

BlockCache::Scope::~Scope() {
  active_cache = outer_;
}

BlockCache* BlockCache::active() noexcept {
  return active_cache;
}

void* BlockCache::take(size_t bytes) noexcept {
  const size_t size_class = size_class_of(bytes);
  Block* block = idle_[size_class] != nullptr ? idle_[size_class] : allocate(size_class);
  if (block == nullptr) return nullptr;
  idle_[size_class] = block->next_idle;
  if (std::exchange(block->last_taken, round_) != round_) ++blocks_taken_this_round_;
  ASAN_UNPOISON_MEMORY_REGION(block + 1, bytes);
  return block + 1;
}

void BlockCache::give_back(void* memory) noexcept {
  Block* block = static_cast<Block*>(memory) - 1;
  ASAN_POISON_MEMORY_REGION(memory, capacity_of(block->size_class));
  block->next_idle = std::exchange(idle_[block->size_class], block);
}

void BlockCache::trim() noexcept {
  if (blocks_taken_this_round_ != blocks_) free_idle_blocks(round_);
  ++round_;
  blocks_taken_this_round_ = 0;
}

BlockCache::Block* BlockCache::allocate(size_t size_class) noexcept {
  const size_t capacity = capacity_of(size_class);
  void* memory = counted_malloc(sizeof(Block) + capacity);
  if (memory == nullptr) {
    free_idle_blocks(UINT64_MAX);
    memory = counted_malloc(sizeof(Block) + capacity);
    if (memory == nullptr) return nullptr;
  }
  auto* block = ::new (memory) Block{nullptr, size_class, round_};
  ASAN_POISON_MEMORY_REGION(block + 1, capacity);
  ++blocks_;
  ++blocks_taken_this_round_;
  return block;
}

void BlockCache::free_idle_blocks(uint64_t last_taken_before) noexcept {
  for (Block*& first : idle_) {
    for (Block** link = &first; *link != nullptr;) {
      Block* block = *link;
      if (block->last_taken >= last_taken_before) {
        link = &block->next_idle;
        continue;
      }
      *link = block->next_idle;
      --blocks_;
      if (block->last_taken == round_) --blocks_taken_this_round_;
      counted_free(block, sizeof(Block) + capacity_of(block->size_class));
    }
  }
}

}  // namespace tadpole
