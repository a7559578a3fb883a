// How matmul_top_k and nearest cut their work, as a pure function.
#pragma once

#include <algorithm>
#include <cstdint>

#include "array/shape_math.h"

namespace tadpole::cuda {

struct SearchTiles {
  int64_t queries;
  int64_t items;
  int64_t lead;   ///< The columns before a tile's scores, for the best so far.
  int64_t pitch;  ///< All the columns.

  bool operator==(const SearchTiles&) const = default;
};

/// `kept` is 1 to `items`. `copied_depth` is the length of an item if items must be copied, and otherwise 0.
constexpr SearchTiles choose_search_tiles(int64_t queries, int64_t items, int64_t kept, int64_t copied_depth,
                                          int64_t resident_threads) {
  constexpr int64_t kAlignment = 8;  // cuBLAS is fastest on aligned rows
  constexpr int64_t kMaxQueries = 1024;
  // Enough to keep the device busy, and about what its cache holds.
  const int64_t cells = 32 * resident_threads;
  // Sorting the best so far again must stay a small part of a tile's work.
  const int64_t min_items = std::min(items, std::max<int64_t>(4 * kept, 128));
  const int64_t tile_queries = std::clamp<int64_t>(cells / min_items, 1, std::min(queries, kMaxQueries));
  const int64_t max_items = std::max(cells / std::max(tile_queries, copied_depth), min_items);
  const int64_t tile_items = std::min(items, round_up(max_items, kAlignment));
  const int64_t lead = tile_items < items ? round_up(kept, kAlignment) : 0;
  return {tile_queries, tile_items, lead, lead + round_up(tile_items, kAlignment)};
}

}  // namespace tadpole::cuda
