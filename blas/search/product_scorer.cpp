#include "blas/search/product_scorer.h"

#include <algorithm>
#include <cstring>

#include "runtime/allocation.h"

namespace tadpole::blas {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
constexpr int64_t kMaxItems = 240;
constexpr int64_t kItemMultiple = 48;  // of a vector's lanes
static_assert(kMaxItems % kItemMultiple == 0 && kItemMultiple % kRowsPerGroup == 0);
constexpr int64_t kMinPanelQueries = 2;
constexpr int64_t kMaxPanelFloats = 256 << 10;  // they are read again for every group of items

}  // namespace

ProductScorer::ProductScorer(DataType accumulator, const NDArray& queries, const NDArray& items,
                             TileShape largest)
    : queries_(matrix_plane(queries)),
      items_(matrix_plane(items)),
      depth_(items.shape()[1]),
      width_(size_of(accumulator)),
      tile_queries_(largest.queries),
      tile_items_(round_up(std::min(largest.items, kMaxItems), kItemMultiple)),
      kernel_(panel_kernel()),
      padded_queries_(round_up(tile_queries_, kernel_.width)),
      pack_queries_(queries.dtype(), accumulator),
      copy_scores_(accumulator, accumulator) {
  const bool suits_panels = accumulator == DataType::kFloat32 && items.dtype() == accumulator &&
                            items_.col_step == kFloatBytes && tile_queries_ >= kMinPanelQueries &&
                            depth_ <= kMaxPanelFloats / padded_queries_;
  if (suits_panels) return;
  gemm_.emplace(accumulator, TileMultiplier::Factor{queries, tile_queries_},
                TileMultiplier::Factor{items, tile_items_, true});
}

int64_t ProductScorer::panel_bytes() const {
  return round_up(padded_queries_ * depth_ * kFloatBytes, kCacheLineBytes);
}

int64_t ProductScorer::scratch_bytes() const {
  if (gemm_) return gemm_->scratch_bytes();
  return panel_bytes() + round_up(tile_items_ * padded_queries_ * kFloatBytes, kCacheLineBytes);
}

void ProductScorer::start_block(int64_t first_query, int64_t queries, std::byte* scratch) const {
  if (gemm_) return;
  std::memset(scratch, 0, static_cast<size_t>(panel_bytes()));
  for (int64_t first = 0; first < queries; first += kernel_.width) {
    pack_queries_(cpu::packed_plane(scratch + first * depth_ * kFloatBytes, kernel_.width, kFloatBytes),
                  {queries_.at(first_query + first, 0), queries_.col_step, queries_.row_step}, depth_,
                  std::min(kernel_.width, queries - first));
  }
}

void ProductScorer::score(int64_t first_query, int64_t queries, ItemList items, std::byte* scores,
                          std::byte* scratch) const {
  const int64_t count = items.count;
  if (gemm_) {
    // The last tile is padded: gemm may sum a smaller product in another order, and equal items should tie.
    TileRows picked{items_.from(items[0], 0), count, nullptr, tile_items_ - count};
    int64_t offsets[kMaxItems];
    if (items[count - 1] - items[0] >= count) {
      for (int64_t i = 0; i < count; ++i) offsets[i] = (items[i] - items[0]) * items_.row_step;
      picked.offsets = offsets;
    }
    return (*gemm_)({queries_.from(first_query, 0), queries}, picked, {scores, tile_items_, false}, scratch);
  }

  const float* rows[kMaxItems + kRowsPerGroup];
  for (int64_t i = 0; i < tile_items_ + kRowsPerGroup; ++i) {
    rows[i] = reinterpret_cast<const float*>(items_.at(items[std::min(i, count - 1)], 0));
  }
  const int64_t panels = ceil_div(queries, kernel_.width);
  std::byte* by_items = scratch + panel_bytes();
  kernel_.multiply({.panels = reinterpret_cast<const float*>(scratch),
                    .panel_count = panels,
                    .depth = depth_,
                    .rows = rows,
                    .groups = ceil_div(count, kRowsPerGroup),
                    .out = reinterpret_cast<float*>(by_items)});
  copy_scores_(cpu::packed_plane(scores, tile_items_, kFloatBytes),
               {by_items, kFloatBytes, panels * kernel_.width * kFloatBytes}, queries, count);
}

}  // namespace tadpole::blas
