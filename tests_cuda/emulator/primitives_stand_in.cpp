// What CUB does on a device, as plain loops in the stream's order.
#include <algorithm>
#include <utility>
#include <vector>

#include "cuda/runtime/primitives.h"
#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {
namespace {

/// CUB needs scratch, and so may run out of memory.
NDArray scratch_beside(const NDArray& array) {
  return NDArray::empty(DataType::kUInt8, {1}, array.device());
}

/// Leaves the result in new arrays, and garbage in the old ones.
template <typename T>
KeyedValues sort_as(const KeyedValues& pairs, int key_bits) {
  const auto spare = [&] { return NDArray::empty(dtype_of<T>(), pairs.keys.shape(), pairs.keys.device()); };
  KeyedValues sorted{spare(), spare()};
  const auto sort = [keys = pairs.keys.data<T>(), values = pairs.values.data<T>(),
                     sorted_keys = sorted.keys.data<T>(), sorted_values = sorted.values.data<T>(),
                     count = pairs.keys.size(), unused_bits = 8 * sizeof(T) - key_bits] {
    std::vector<std::pair<T, int64_t>> order(count);
    for (int64_t n = 0; n < count; ++n) order[n] = {keys[n] << unused_bits, n};
    std::sort(order.begin(), order.end());
    for (int64_t n = 0; n < count; ++n) {
      sorted_keys[n] = keys[order[n].second];
      sorted_values[n] = values[order[n].second];
    }
    emulator::fill_with_garbage(keys, count * sizeof(T));
    emulator::fill_with_garbage(values, count * sizeof(T));
  };
  check(emulator::enqueue(current_stream(), sort), "sort");
  return sorted;
}

}  // namespace

void exclusive_sum(const NDArray& values) {
  const NDArray scratch = scratch_beside(values);
  const auto scan = [first = values.data<int64_t>(), count = values.size()] {
    int64_t sum = 0;
    for (int64_t n = 0; n < count; ++n) sum += std::exchange(first[n], sum);
  };
  check(emulator::enqueue(current_stream(), scan), "scan");
}

KeyedValues sort_by_key(const KeyedValues& pairs, int key_bits) {
  if (pairs.keys.size() <= 1 || key_bits == 0) return pairs;
  return pairs.keys.item_size() == 4 ? sort_as<uint32_t>(pairs, key_bits)
                                     : sort_as<uint64_t>(pairs, key_bits);
}

}  // namespace tadpole::cuda
