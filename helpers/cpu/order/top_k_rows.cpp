#include "helpers/cpu/order/top_k_rows.h"

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/order/lane_top_k.h"
#include "helpers/cpu/order/threshold_batch.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

/// Sorting a winner, or placing an element in a sorting network, takes far longer than reading it. A lone
/// winner is not sorted, but a stretch of its row is read again.
int64_t traffic_of(const TopKPass& pass) {
  const int64_t length = pass.x.shape()[pass.axis];
  const int64_t per_winner =
      pass.k == 1 ? 2 * std::clamp<int64_t>(length * pass.x.item_size(), 16, 512) : 256;
  const int64_t sorting = saturating_product(pass.x.size() / length * pass.k, per_winner);
  return std::min(pass.x.size() * pass.x.item_size(), INT64_MAX / 2) + sorting / 2;
}

/// Calls use(grid, method) with the method that suits the pass.
template <typename Use>
void with_method(const TopKPass& pass, Use&& use) {
  const RowGrid grid(pass);
  const int64_t length = ceil_div(pass.x.shape()[pass.axis], pass.pieces);
  if (LaneTopK::suits(pass, grid, length)) return use(grid, LaneTopK(pass, grid, length));
  use(grid, ThresholdBatch(pass, grid, length));
}

template <typename Method>
void run(const TopKPass& pass, const RowGrid& grid, const Method& method) {
  const int64_t batches = grid.batch_count(method.rows());
  const int64_t shortest = pass.x.shape()[pass.axis] / pass.pieces;
  const int64_t longer_pieces = pass.x.shape()[pass.axis] % pass.pieces;
  const WorkSplit split = split_work(batches * pass.pieces, traffic_of(pass));
  WorkerScratch scratch(split.workers, method.scratch_bytes());
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    for_each_block(begin, end, batches, [&](int64_t piece, int64_t last_piece, int64_t first, int64_t last) {
      for (; piece < last_piece; ++piece) {
        grid.for_each_batch(method.rows(), first, last, [&](RowBatch& batch) {
          batch.begin = piece * shortest + std::min(piece, longer_pieces);
          batch.length = shortest + (piece < longer_pieces ? 1 : 0);
          batch.planes[kX] = batch.planes[kX].from(0, batch.begin);
          for (const size_t n : {kValues, kIndices})
            batch.planes[n] = batch.planes[n].from(0, piece * pass.k);
          method.run(batch, scratch.block(worker));
        });
      }
    });
  });
}

void run(const TopKPass& pass) {
  with_method(pass, [&](const RowGrid& grid, const auto& method) { run(pass, grid, method); });
}

/// A row is cut into several pieces where there are too few batches to keep every thread busy.
int64_t pieces_for(const TopKPass& whole, int64_t batches) {
  const int64_t max_pieces = whole.x.shape()[whole.axis] / whole.k / 16;
  const int64_t workers = split_work(saturating_product(batches, max_pieces), traffic_of(whole)).workers;
  if (workers == 1 || batches >= 4 * workers || batches % workers == 0) return 1;
  return std::min(max_pieces, ceil_div(2 * workers, batches));
}

void run_in_pieces(const TopKPass& whole, int64_t pieces) {
  Shape shape = whole.x.shape();
  shape[whole.axis] = pieces * whole.k;
  const NDArray values = NDArray::empty(whole.x.dtype(), shape);
  const NDArray indices = NDArray::empty(DataType::kInt64, shape);
  run({.x = whole.x,
       .values = &values,
       .indices = &indices,
       .axis = whole.axis,
       .order = whole.order,
       .sorted = false,
       .counts_from_end = whole.counts_from_end,
       .k = whole.k,
       .pieces = pieces});
  run({.x = values,
       .values = whole.values,
       .indices = whole.indices,
       .labels = &indices,
       .axis = whole.axis,
       .order = whole.order,
       .sorted = whole.sorted,
       .k = whole.k});
}

void top_k_forwards(const NDArray& x, const RowOrder& how, const NDArray* values, const NDArray* indices) {
  const int64_t k = (values != nullptr ? values : indices)->shape()[how.axis];
  const TopKPass whole{.x = x,
                       .values = values,
                       .indices = indices,
                       .axis = how.axis,
                       .order = how.order,
                       .sorted = how.sorted,
                       .counts_from_end = how.last_tie,
                       .k = k};
  with_method(whole, [&](const RowGrid& grid, const auto& method) {
    const int64_t pieces = pieces_for(whole, grid.batch_count(method.rows()));
    if (pieces > 1) return run_in_pieces(whole, pieces);
    run(whole, grid, method);
  });
}

void top_k_of_single_elements(const NDArray& x, const NDArray* values, const NDArray* indices) {
  int64_t zero = 0;
  if (values != nullptr) copy(x, *values);
  if (indices != nullptr) copy(NDArray::wrap(&zero, DataType::kInt64, {}), *indices);
}

}  // namespace

void top_k_rows(const NDArray& x, const RowOrder& how, const NDArray* values, const NDArray* indices) {
  if ((values != nullptr ? values : indices)->size() == 0) return;
  const int64_t length = x.shape()[how.axis];
  if (length == 1) return top_k_of_single_elements(x, values, indices);
  if (!how.last_tie) return top_k_forwards(x, how, values, indices);
  top_k_forwards(x.slice(how.axis, length - 1, length, -1), how, values, indices);
}

}  // namespace tadpole::cpu
