#include "helpers/cpu/order/top_k_rows.h"

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/order/lane_top_k.h"
#include "helpers/cpu/order/threshold_batch.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

using namespace top;  // NOLINT(google-build-using-namespace)

/// Sorting a winner, or placing an element in a sorting network, takes far longer than reading it.
int64_t traffic_of(const Pass& pass) {
  const int64_t rows = pass.x.size() / pass.x.shape()[pass.axis];
  const int64_t sorting = saturating_product(rows * pass.k, pass.k == 1 ? 32 : 256);
  return std::min(pass.x.size() * pass.x.item_size(), INT64_MAX / 2) + sorting / 2;
}

/// Calls use(grid, ranker) with the ranker that suits the pass.
template <typename Use>
void with_method(const Pass& pass, Use&& use) {
  const RowGrid grid(pass);
  const int64_t length = ceil_div(pass.x.shape()[pass.axis], pass.pieces);
  if (LaneTopK::suits(pass, grid, length)) return use(grid, LaneTopK(pass, grid, length));
  use(grid, ThresholdBatch(pass, grid, length));
}

template <typename Ranker>
void run(const Pass& pass, const RowGrid& grid, const Ranker& ranker) {
  const int64_t batches = grid.batch_count(ranker.rows());
  const int64_t shortest = pass.x.shape()[pass.axis] / pass.pieces;
  const int64_t longer_pieces = pass.x.shape()[pass.axis] % pass.pieces;
  const WorkSplit split = split_work(batches * pass.pieces, traffic_of(pass));
  WorkerScratch scratch(split.workers, ranker.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    for_each_block(begin, end, batches, [&](int64_t piece, int64_t last_piece, int64_t first, int64_t last) {
      for (; piece < last_piece; ++piece) {
        grid.for_each_batch(ranker.rows(), first, last, [&](Batch& batch) {
          batch.begin = piece * shortest + std::min(piece, longer_pieces);
          batch.length = shortest + (piece < longer_pieces ? 1 : 0);
          batch.planes[kX] = batch.planes[kX].from(0, batch.begin);
          for (const size_t n : {kValues, kIndices})
            batch.planes[n] = batch.planes[n].from(0, piece * pass.k);
          ranker.rank(batch, scratch.block(worker));
        });
      }
    });
  });
}

void run(const Pass& pass) {
  with_method(pass, [&](const RowGrid& grid, const auto& ranker) { run(pass, grid, ranker); });
}

/// More than one where there are too few batches to keep every thread busy.
int64_t pieces_for(const Pass& whole, int64_t batches) {
  const int64_t most = whole.x.shape()[whole.axis] / whole.k / 16;
  const int64_t workers = split_work(saturating_product(batches, most), traffic_of(whole)).workers;
  if (workers == 1 || batches >= 4 * workers || batches % workers == 0) return 1;
  return std::min(most, ceil_div(2 * workers, batches));
}

void run_in_pieces(const Pass& whole, int64_t pieces) {
  Shape shape = whole.x.shape();
  shape[whole.axis] = pieces * whole.k;
  const NDArray values = NDArray::empty(whole.x.dtype(), shape);
  const NDArray indices = NDArray::empty(DataType::kInt64, shape);
  run({whole.x, &values, &indices, nullptr, whole.axis, whole.order, false, whole.counts_from_end, whole.k,
       pieces});
  run({values, whole.values, whole.indices, &indices, whole.axis, whole.order, whole.sorted, false, whole.k,
       1});
}

void rank_forwards(const NDArray& x, const RowOrder& how, const NDArray* values, const NDArray* indices) {
  const int64_t k = (values != nullptr ? values : indices)->shape()[how.axis];
  const Pass whole{x, values, indices, nullptr, how.axis, how.order, how.sorted, how.last_tie, k, 1};
  with_method(whole, [&](const RowGrid& grid, const auto& ranker) {
    const int64_t pieces = pieces_for(whole, grid.batch_count(ranker.rows()));
    if (pieces > 1) return run_in_pieces(whole, pieces);
    run(whole, grid, ranker);
  });
}

void rank_single_elements(const NDArray& x, const NDArray* values, const NDArray* indices) {
  int64_t zero = 0;
  if (values != nullptr) copy(x, *values);
  if (indices != nullptr) copy(NDArray::wrap(&zero, DataType::kInt64, {}), *indices);
}

}  // namespace

void top_k_rows(const NDArray& x, const RowOrder& how, const NDArray* values, const NDArray* indices) {
  if ((values != nullptr ? values : indices)->size() == 0) return;
  const int64_t length = x.shape()[how.axis];
  if (length == 1) return rank_single_elements(x, values, indices);
  if (!how.last_tie) return rank_forwards(x, how, values, indices);
  rank_forwards(x.slice(how.axis, length - 1, length, -1), how, values, indices);
}

}  // namespace tadpole::cpu
