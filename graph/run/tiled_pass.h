#pragma once

#include <memory>

#include "graph/plan/plan.h"
#include "helpers/common/computed_mask.h"
#include "helpers/tile_kernels.h"
#include "runtime/block_cache.h"
#include "runtime/parallel.h"

namespace tadpole::graph {

/// Runs a group's element-wise steps as one pass on the CPU. Each step's kernel, or else its body, works on
/// one flat tile, which stays in the worker's cache. It serves while the inputs keep their layouts.
class TiledPass {
 public:
  using ArrayOf = FunctionRef<const NDArray&(size_t value)>;

  /// Holds the scratch of each worker from one pass to the next.
  using Caches = std::vector<BlockCache>;

  /// Makes the ops' checks. Returns null if op by op is no slower. The arrays must stay at their addresses.
  static std::unique_ptr<TiledPass> plan(const Plan& plan, std::span<const Step> steps, ArrayOf array_of);

  /// The last step's result, without data. The pass follows the order of its axes in memory.
  const NDArray& result() const { return members_.back().result; }

  /// `out` is laid out like result(), and overlaps no input.
  void write(const NDArray& out, Caches& caches) const;

  /// Hands a result in C order to `consume` without storing it.
  void feed(FunctionRef<void(const ComputedMask&)> consume, Caches& caches) const;

 private:
  class Worker;

  static constexpr int kNoSlot = -1;
  static constexpr size_t kMaxSources = kMaxFusedInputs * kMaxGroupSteps;

  /// A whole array that tiles are cut from.
  struct Source {
    const NDArray* array;
    Shape strides{};           ///< Along the axes of `shape_`.
    bool is_repeated = false;  ///< A tile has one value of it.
    int slot = kNoSlot;  ///< A tile of it is copied to this part of the scratch, if it has gaps or repeats.
  };

  struct Member {
    const Step* step = nullptr;
    detail::InlineVector<const NDArray*, kMaxFusedInputs> inputs;
    std::array<size_t, kMaxFusedInputs>
        tiles{};  ///< Of each input: a source's number, or kMaxSources + a member's.
    kernels::RowsKernel kernel{};
    NDArray result;      ///< It has data only if it has no slot.
    int slot = kNoSlot;  ///< A result that a later step broadcasts has none: it is computed once, whole.
  };

  void add_members(std::span<const Step> steps, ArrayOf array_of);
  size_t add_source(const NDArray& array);
  void merge_axes(const Shape& shape, const Shape& order);

  /// Returns false if the tiles would cut across the memory of a source.
  bool choose_tile();
  void place_sources();

  /// Computes the whole results, and deals out the tiles.
  WorkSplit start(Caches& caches) const;

  std::vector<Member> members_;
  std::vector<Source> sources_;
  Shape shape_;  ///< The result's axes as they lie, merged where every source steps through them evenly.
  int64_t size_ = 0;
  int64_t tile_ = 0;
  int tile_axis_ = 0;  ///< A tile has one position of each axis before this one.
  int slots_ = 0;
  int64_t slot_width_ = 0;      ///< The bytes of the widest element that a slot holds.
  int64_t traffic_ = 0;         ///< The bytes that the pass reads and writes.
  int64_t cached_traffic_ = 0;  ///< Those that stay in the cache besides.
};

}  // namespace tadpole::graph
