// The selection that matmul_top_k and nearest share. They differ in how they score a tile.
#pragma once

#include "array/function_ref.h"
#include "cuda/products/search_tiles.h"
#include "helpers/common/mask_operand.h"
#include "helpers/common/sort_key.h"

namespace tadpole::cuda {

struct Range {
  NDArray of(const NDArray& array, int axis) const { return array.slice(axis, first, count); }

  int64_t first;
  int64_t count;
};

struct ItemSearch {
  int64_t item_count;
  int64_t copied_depth;      ///< As choose_search_tiles takes it.
  int64_t resident_threads;  ///< Likewise.
  const MaskOperand* mask;   ///< For [q, n], or null.
  SortOrder order = SortOrder::kLargest;
  bool drops_nan = false;

  /// Fills scores[queries, items], whose rows are contiguous. It is float64 if the results are, and otherwise
  /// float32. Each range of items meets all the queries in turn, from the first.
  FunctionRef<void(const Range& queries, const Range& items, const NDArray& scores)> score_tile;
};

/// Fills scores[q, k] and indices[q, k], which are not empty, once every tile is done.
void find_best_items(const ItemSearch& search, const NDArray& scores, const NDArray& indices);

}  // namespace tadpole::cuda
