#include "helpers/cpu/order/candidate_sort.h"

#include <algorithm>

#include "helpers/cpu/sort/row_sorter.h"

namespace tadpole::cpu {

void sort_candidates(const kernels::Candidates& list, const kernels::Candidates& spare) {
  const auto [keys, indices, count] = list;
  int64_t* order = spare.keys;
  auto* row = reinterpret_cast<std::byte*>(keys);
  RowSorter(DataType::kInt64, true, count, Team())
      .argsort(row, order, row, reinterpret_cast<std::byte*>(spare.indices));
  for (int64_t n = 0; n < count; ++n) {
    spare.indices[n] = indices[order[n]];
    order[n] = ~keys[order[n]];  // A descending sort leaves the keys inverted.
  }
  std::copy_n(order, count, keys);
  std::copy_n(spare.indices, count, indices);
}

}  // namespace tadpole::cpu
