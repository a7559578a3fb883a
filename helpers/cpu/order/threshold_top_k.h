// Finds the k best elements of one row, which may arrive in pieces.
#pragma once

#include "helpers/cpu/order/key_search.h"
#include "helpers/cpu/order/keys.h"

namespace tadpole::cpu {

/// What every ThresholdTopK of one call shares.
struct ThresholdPlan {
  /// `wanted` is at least 1. No row is longer than `length`, and no piece than `longest_piece`.
  ThresholdPlan(DataType type, SortOrder order, int64_t wanted, int64_t length, int64_t longest_piece);

  /// The scratch of one ThresholdTopK, which holds its state between pieces.
  int64_t state_bytes() const;

  /// Scratch that is in use only during a call, so all those of one thread can share it.
  int64_t work_bytes() const;

  KeyRule rule;
  kernels::KeyMaker maker;
  kernels::KeySearch search;
  kernels::KeySearch candidate_search;
  int64_t k;
  int64_t block;          ///< Elements under one vector of maxima.
  int64_t sparse_length;  ///< From this many elements on, there are enough groups for a floor.
  int64_t segment;        ///< Elements that share a threshold.
  int64_t limit = 0;      ///< Candidates at which all but k are dropped.
  /// Sorting so many in the work scratch costs less than dropping all but k first.
  int64_t max_sorted = 0;
  int64_t key_bytes = 0;
  int64_t folded_length = 0;
  int64_t sampled_length = 0;  ///< The most elements that the best blocks give for a floor.
};

/// Each segment of a row is read once for the maxima of small groups. The k-th largest of those is a floor
/// under the k-th largest element, and only groups that reach it are read again for candidates. Where the
/// best elements lie together, as in sorted input, that floor is low, and the best blocks give a higher one.
class ThresholdTopK {
 public:
  /// Both blocks of scratch start on a cache line; their sizes are multiples of one.
  ThresholdTopK(const ThresholdPlan& plan, std::byte* state, std::byte* work);

  /// Offers contiguous elements, the first of which has index `first_index`. Earlier ones win ties.
  void add(const std::byte* elements, int64_t count, int64_t first_index);

  /// The k best, or all if there were fewer: best first, or else in the order they came. The list lies in the
  /// state, and this is ready for another row.
  kernels::Candidates finish(bool sorted);

 private:
  void add_to_single_best(const std::byte* elements, int64_t count, int64_t first_index);
  void add_blocks(const std::byte* elements, int64_t blocks, int64_t first_index);
  void raise_floor(const std::byte* keys, int64_t count);
  void raise_floor_by_best_blocks(const std::byte* elements, const std::byte* maxima, int64_t blocks);
  void raise_floor_above(int64_t key);
  void collect(const std::byte* keys, int64_t count, int64_t first_index);
  void keep_best();
  void restart();

  const ThresholdPlan* plan_;
  std::byte* work_;
  kernels::Candidates list_;
  int64_t floor_ = 0;     ///< The least key that can still be among the best.
  bool settled_ = false;  ///< Whether k keys are the highest possible, so that no later one can win.
  int64_t seen_ = 0;
};

}  // namespace tadpole::cpu
