#include "cuda/runtime/primitives.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/runtime/runtime.h"

namespace tadpole::cuda {
namespace {

/// CUB's convention: a call without scratch only says how much it needs.
template <typename Call>
void with_scratch(Device device, const char* action, const Call& call) {
  size_t bytes = 0;
  check(call(nullptr, bytes), action);
  const NDArray scratch = NDArray::empty(DataType::kUInt8, {static_cast<int64_t>(bytes) + 1}, device);
  check(call(scratch.bytes(), bytes), action);
}

template <typename T>
KeyedValues sort_as(const KeyedValues& pairs, int key_bits) {
  const auto spare = [&] { return NDArray::empty(dtype_of<T>(), pairs.keys.shape(), pairs.keys.device()); };
  const KeyedValues other{spare(), spare()};
  cub::DoubleBuffer<T> keys(pairs.keys.data<T>(), other.keys.data<T>());
  cub::DoubleBuffer<T> values(pairs.values.data<T>(), other.values.data<T>());
  with_scratch(pairs.keys.device(), "sort", [&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, static_cast<T>(pairs.keys.size()), 0,
                                           key_bits, current_stream());
  });
  return {(keys.selector == 0 ? pairs : other).keys, (values.selector == 0 ? pairs : other).values};
}

}  // namespace

void exclusive_sum(const NDArray& values) {
  with_scratch(values.device(), "scan", [&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data<int64_t>(), values.data<int64_t>(),
                                         values.size(), current_stream());
  });
}

KeyedValues sort_by_key(const KeyedValues& pairs, int key_bits) {
  if (pairs.keys.size() <= 1 || key_bits == 0) return pairs;
  return pairs.keys.item_size() == 4 ? sort_as<uint32_t>(pairs, key_bits)
                                     : sort_as<uint64_t>(pairs, key_bits);
}

}  // namespace tadpole::cuda
