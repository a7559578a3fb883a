// Keeps the k best items of one query, from tiles that come in any order.
#pragma once

#include "blas/search/scorer.h"
#include "helpers/cpu/order/keys.h"

namespace tadpole::blas {

enum class Ranking : uint8_t {
  kNanFirst,  ///< And then the largest, as in top_k.
  kLargest,   ///< NaN is never chosen.
  kSmallest,  ///< The same.
};

/// What every BestItems of one call shares.
struct BestPlan {
  /// Scores are float32 or float64, and `wanted` is at least 1.
  BestPlan(DataType scores, Ranking ranking, int64_t wanted);

  /// The scratch of one BestItems, which holds about twice k candidates.
  int64_t state_bytes() const;

  /// Scratch that is in use only during a call, so all those of one thread can share it.
  int64_t work_bytes(int64_t tile_items) const;

  KeyRule rule;
  kernels::KeyMaker maker;
  kernels::KeySearch search;
  kernels::KeySearch candidate_search;
  kernels::MaskKeys mask_keys;
  int64_t k;
  int64_t limit;  ///< Candidates at which all but k are dropped.
};

/// Of equal scores the lower item wins, so the result does not depend on the order of the tiles.
class BestItems {
 public:
  struct Winner {
    int64_t item;
    uint64_t score;  ///< In the low bytes.
  };

  /// Both blocks of scratch start on a cache line; their sizes are multiples of one.
  BestItems(const BestPlan& plan, std::byte* state, std::byte* work);

  /// Offers the items whose bit of `allowed` is set, or all if it is null.
  void add_tile(const std::byte* scores, ItemList items, const uint64_t* allowed);

  /// Takes in what another has found among other items.
  void merge(const BestItems& other);

  /// Orders the winners, best first.
  void finish();

  /// After `finish`. Past the winners come -1 and the worst infinity.
  Winner at(int64_t place) const;

 private:
  /// The least key with which this item, or a later one, can still win.
  int64_t floor_for(int64_t item) const { return item > last_tied_item_ ? floor_ + 1 : floor_; }

  void raise_floor(int64_t count);
  void keep_best();

  const BestPlan* plan_;
  std::byte* work_;
  kernels::Candidates
      list_;  ///< The keys of a zero and of a NaN have no sign, so each index holds it in bit 0.
  int64_t floor_;
  int64_t last_tied_item_ = INT64_MAX;  ///< Of the k best so far, the last whose key is the floor.
};

}  // namespace tadpole::blas
