#include "array/slicing.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/order/top_k_rows.h"

namespace tadpole::cpu {

void top_k(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
           const NDArray& indices) {
  top_k_rows(x, {axis, largest ? SortOrder::kLargest : SortOrder::kSmallest, sorted}, &values, &indices);
}

void arg_extreme(const NDArray& x, std::optional<int> axis, SortOrder order, bool last_tie,
                 const NDArray& out) {
  const auto along = [&](int chosen) { return RowOrder{chosen, order, true, last_tie}; };
  if (axis) return top_k_rows(x, along(*axis), nullptr, &out);

  const NDArray rows = with_merged_axes(x);
  const NDArray result = out.view({1}, {1});
  const int last = rows.rank() - 1;
  if (last == 0) return top_k_rows(rows, along(0), nullptr, &result);

  Shape shape = rows.shape();
  shape[last] = 1;
  const NDArray row_bests = NDArray::empty(x.dtype(), shape);
  const NDArray columns = NDArray::empty(DataType::kInt64, shape);
  top_k_rows(rows, along(last), &row_bests, &columns);
  top_k_rows(row_bests.reshape({-1}), along(0), nullptr, &result);
  int64_t& found = *result.data<int64_t>();
  found = found * rows.shape()[last] + columns.data<int64_t>()[found];
}

}  // namespace tadpole::cpu
