// The engine of nearest and matmul_top_k. It scores a block of queries against a tile of items, and searches
// the tile while it is in the cache.
#pragma once

#include <optional>

#include "blas/search/best_items.h"
#include "blas/search/scorer.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/mask/mask_bits.h"
#include "helpers/cpu/mask/mask_reader.h"

namespace tadpole::blas {

struct SearchTask {
  int64_t item_count;
  const MaskOperand* mask;  ///< For [q, n], or null.
  DataType score_type;      ///< As the scorer gives it.
  Ranking ranking;
  const NDArray& scores;  ///< [q, k], and not empty.
  const NDArray& indices;

  /// Up to this many items, a mask that the queries share is copied as bits. Its hits are then the
  /// candidates, so every tile is full. Otherwise all items are candidates, and each tile reads its part of
  /// the mask.
  int64_t max_indexed_items = INT64_MAX;
};

/// Tiles follow from the shapes and the mask alone, so no score depends on the thread count.
class Search {
 public:
  explicit Search(const SearchTask& task);

  /// The largest tile that is of use, and whose winners fit the scratch.
  TileShape largest_tile() const;

  void run(const Scorer& scorer) const;

 private:
  class Pass;

  SearchTask task_;
  std::optional<cpu::MaskBits> hits_;
  std::optional<cpu::MaskReader> mask_;
  int64_t candidates_;
  BestPlan plan_;
};

}  // namespace tadpole::blas
