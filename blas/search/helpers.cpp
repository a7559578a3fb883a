// The two helpers that search.
#include "helpers/cpu/helpers.h"
#include "blas/search/metric_scorer.h"
#include "blas/search/product_scorer.h"
#include "blas/search/search.h"

namespace tadpole::cpu {

void nearest(const NDArray& queries, const NDArray& items, const SearchOptions& options,
             const NDArray& scores, const NDArray& indices) {
  if (scores.size() == 0) return;
  const blas::Search search(
      {.item_count = items.shape()[0],
       .mask = options.mask,
       .score_type = DataType::kFloat32,
       .ranking = is_distance(options.metric) ? blas::Ranking::kSmallest : blas::Ranking::kLargest,
       .scores = scores,
       .indices = indices,
       .max_indexed_items = int64_t{1} << 25});  // 4 MB of bits
  search.run(blas::MetricScorer(options.metric, queries, items, options.scales, search.largest_tile()));
}

void matmul_top_k(const NDArray& queries, const NDArray& items, const NDArray* mask, const NDArray& scores,
                  const NDArray& indices, bool /*allow_tf32*/) {
  if (scores.size() == 0) return;
  const DataType score_type = blas::accumulator_of(scores.dtype());
  const MaskOperand operand{mask != nullptr ? *mask : NDArray()};
  const blas::Search search({.item_count = items.shape()[0],
                             .mask = mask != nullptr ? &operand : nullptr,
                             .score_type = score_type,
                             .ranking = blas::Ranking::kNanFirst,
                             .scores = scores,
                             .indices = indices});
  // Fewer queries leave most lanes of a panel idle, and do not repay gemm's packing.
  constexpr int64_t kMinProductQueries = 8;
  const bool has_dense_rows = items.shape()[1] == 1 || items.strides()[1] == 1;
  if (score_type == DataType::kFloat32 && queries.shape()[0] < kMinProductQueries && has_dense_rows) {
    return search.run(blas::MetricScorer(Metric::kDot, queries, items, nullptr, search.largest_tile()));
  }
  search.run(blas::ProductScorer(score_type, queries, items, search.largest_tile()));
}

}  // namespace tadpole::cpu
