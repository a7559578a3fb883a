#include "helpers/cpu/index/scatter/dense_mean.h"

#include <atomic>
#include <cmath>
#include <limits>

#include "array/shape_math.h"
#include "helpers/cpu/helpers.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

// Grouping one update takes as long as the passes over this many elements.
constexpr int64_t kElementsPerTuple = 8;

/// False if a float sum is not finite, which may be overflow, or a float count has stopped growing.
template <typename T>
bool divide(T* sums, const T* counts, bool* updated, int64_t size) {
  int faults = 0;
  for (int64_t i = 0; i < size; ++i) {
    const T sum = sums[i];
    const T count = counts[i];
    updated[i] = count > 1;
    if constexpr (std::is_integral_v<T>) {
      sums[i] = sum / count - (sum % count < 0 ? 1 : 0);
    } else {
      constexpr T kLastCount = 2 / std::numeric_limits<T>::epsilon();
      faults |= (count > 1) & (!(std::abs(sum) <= std::numeric_limits<T>::max()) | (count >= kLastCount));
      sums[i] = sum / count;
    }
  }
  return faults == 0;
}

template <typename T>
bool mean_in(const NDArray& x, const NDArray& updates, AddUpdates add, const NDArray& out) {
  constexpr DataType kType = dtype_of<T>();
  const auto widened = [](const NDArray& array) {
    NDArray wide = NDArray::empty(kType, array.shape());
    copy(array, wide);
    return wide;
  };
  const NDArray sums = widened(x);
  add(sums, updates.dtype() == kType ? updates : widened(updates));
  T one = 1;
  const NDArray ones = NDArray::wrap(&one, kType, {});
  const NDArray counts = widened(ones.broadcast_to(x.shape()));
  add(counts, ones.broadcast_to(updates.shape()));

  const NDArray updated = NDArray::empty(DataType::kBool, x.shape());
  std::atomic<bool> exact = true;
  parallel_for(split_work(x.size(), saturating_product(x.size(), 3 * sizeof(T))),
               [&](int64_t begin, int64_t end, int /*worker*/) {
                 if (!divide(sums.data<T>() + begin, counts.data<T>() + begin, updated.data<bool>() + begin,
                             end - begin)) {
                   exact = false;
                 }
               });
  if (exact) where(updated, sums, x, out);
  return exact;
}

}  // namespace

bool try_dense_mean(const NDArray& x, const NDArray& updates, int64_t tuples, AddUpdates add,
                    const NDArray& out) {
  if (updates.size() == 0 || std::max(x.size(), updates.size()) / kElementsPerTuple > tuples) return false;
  if (x.dtype() == DataType::kFloat64) return mean_in<double>(x, updates, add, out);
  if (is_float(x.dtype())) return mean_in<float>(x, updates, add, out);
  return x.item_size() < 8 && tuples < INT32_MAX && mean_in<int64_t>(x, updates, add, out);
}

}  // namespace tadpole::cpu
