#include "helpers/cpu/helpers.h"
#include "helpers/cpu/order/top_k_rows.h"

namespace tadpole::cpu {

void sort(const NDArray& x, int axis, bool descending, const NDArray* values, const NDArray* positions) {
  top_k_rows(x, {axis, descending ? SortOrder::kLargest : SortOrder::kSmallest}, values, positions);
}

}  // namespace tadpole::cpu
