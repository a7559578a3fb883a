#include "helpers/arg_extreme.h"

#include "array/tad.h"
#include "cuda/backend.h"
#include "helpers/rank_rows.h"

namespace tadpole::helpers {

NDArray with_merged_axes(const NDArray& x) {
  const OffsetGrid grid(x, axis_range(0, x.rank()));
  Shape strides = grid.steps();
  for (int64_t& stride : strides) stride /= x.item_size();
  return x.view(grid.lengths(), strides);
}

void arg_extreme(const NDArray& x, std::optional<int> axis, Ranking ranking, bool last_tie,
                 const NDArray& out) {
  if (on_cuda(out)) return cuda_helpers()->arg_extreme(x, axis, ranking, last_tie, out);
  const auto along = [&](int chosen) { return RowRanking{chosen, ranking, true, last_tie}; };
  if (axis) return rank_rows(x, along(*axis), nullptr, &out);

  const NDArray rows = with_merged_axes(x);
  const NDArray result = out.view({1}, {1});
  const int last = rows.rank() - 1;
  if (last == 0) return rank_rows(rows, along(0), nullptr, &result);

  Shape shape = rows.shape();
  shape[last] = 1;
  const NDArray row_bests = NDArray::empty(x.dtype(), shape);
  const NDArray columns = NDArray::empty(DataType::kInt64, shape);
  rank_rows(rows, along(last), &row_bests, &columns);
  rank_rows(row_bests.reshape({-1}), along(0), nullptr, &result);
  int64_t& found = *result.data<int64_t>();
  found = found * rows.shape()[last] + columns.data<int64_t>()[found];
}

}  // namespace tadpole::helpers
