#pragma once

#include <cstdint>
#include <optional>

#include "blas/search/panel_kernel.h"
#include "blas/search/scorer.h"
#include "blas/tile_multiplier.h"

namespace tadpole::blas {

/// The inner products of a block of queries with a list of items. Contiguous float32 items go through the
/// panel kernel if there are enough queries, and all else through gemm.
class ProductScorer final : public Scorer {
 public:
  ProductScorer(DataType accumulator, const NDArray& queries, const NDArray& items, TileShape largest);

  TileShape tile() const override { return {tile_queries_, tile_items_}; }
  int64_t traffic() const override { return tile_traffic(tile_queries_, tile_items_, depth_, width_); }
  int64_t scratch_bytes() const override;
  void start_block(int64_t first_query, int64_t queries, std::byte* scratch) const override;
  void score(int64_t first_query, int64_t queries, ItemList items, std::byte* scores,
             std::byte* scratch) const override;

 private:
  int64_t panel_bytes() const;

  Plane queries_;
  Plane items_;
  int64_t depth_;
  int64_t width_;
  int64_t tile_queries_;
  int64_t tile_items_;
  PanelKernel kernel_;
  int64_t padded_queries_;
  cpu::RectangleCopier pack_queries_;
  cpu::RectangleCopier copy_scores_;
  std::optional<TileMultiplier> gemm_;
};

}  // namespace tadpole::blas
