#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "blas/panel_kernel.h"
#include "blas/tile_multiplier.h"

namespace tadpole::blas {

/// The inner products of a block of queries with a list of items. Contiguous float32 items go through the
/// panel kernel if there are enough queries, and all else through gemm.
class TileScorer {
 public:
  /// A multiple of a vector's lanes, and of kRowsPerGroup.
  static constexpr int64_t kMaxItems = 240;

  /// `tile_items` is a multiple of kRowsPerGroup.
  TileScorer(DataType accumulator, const NDArray& queries, int64_t tile_queries, const NDArray& items,
             int64_t tile_items);

  int64_t scratch_bytes() const;

  /// Readies a worker's scratch for the tiles of one block.
  void start_block(int64_t first_query, int64_t queries, std::byte* scratch) const;

  /// Fills scores[queries, tile_items]. The items ascend, and the columns past them mean nothing.
  void score(int64_t first_query, int64_t queries, std::span<const int64_t> items, std::byte* scores,
             std::byte* scratch) const;

 private:
  int64_t panel_bytes() const;

  Plane queries_;
  Plane items_;
  int64_t depth_;
  int64_t tile_items_;
  PanelKernel kernel_;
  int64_t padded_queries_;
  cpu::RectangleCopier pack_queries_;
  cpu::RectangleCopier copy_scores_;
  std::optional<TileMultiplier> blas_;
};

}  // namespace tadpole::blas
