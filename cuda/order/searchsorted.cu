// A thread bisects a row for each value. The first steps are the same for all, and so come from the cache.
#include "cuda/helpers.h"
#include "cuda/loop/element_map.cuh"
#include "helpers/common/sort_key.h"

namespace tadpole::cuda {
namespace {

struct Bisect {
  static constexpr int kThreads = kMapThreads;

  __device__ void operator()() const {
    for_each_item(count, [&](int64_t item) {
      const std::byte* const row = rows.data() + rows.walk().offset(by_values_of_row(item).quotient);
      const std::byte* const value = values.data() + values.walk().offset(item);
      int64_t low = 0;
      on_width(rule.width, [&]<typename Bits>(Bits) {
        const auto key = rule.key_of(*reinterpret_cast<const Bits*>(value));
        for (int64_t high = length; low < high;) {
          const int64_t middle = low + (high - low) / 2;
          const auto other = rule.key_of(*reinterpret_cast<const Bits*>(row + middle * step));
          if (other < key || (right && other == key)) {
            low = middle + 1;
          } else {
            high = middle;
          }
        }
      });
      out.at<int64_t>(item) = low;
    });
  }

  int64_t count;
  Divider by_values_of_row;
  int64_t length;
  int64_t step;
  KeyRule rule;
  bool right;
  Operand rows;  ///< The first element of each.
  Operand values;
  Operand out;
};

}  // namespace

void searchsorted(const NDArray& sorted, const NDArray& values, bool right, const NDArray& out) {
  const int64_t length = sorted.shape().back();
  if (length == 0) return cuda::fill(0, out);
  const DataType type = promote_types(sorted.dtype(), values.dtype());
  const NDArray rows = converted(sorted, type);
  const NDArray sought = converted(values, type);
  launch(Bisect{.count = out.size(),
                .by_values_of_row = Divider(out.size() / (rows.size() / length)),
                .length = length,
                .step = length > 1 ? rows.strides().back() * rows.item_size() : 0,
                .rule = {type, SortOrder::kLargest},
                .right = right,
                .rows = Operand(rows.narrow(rows.rank() - 1, 0, 1)),
                .values = Operand(sought),
                .out = Operand(out)},
         out.size());
}

}  // namespace tadpole::cuda
