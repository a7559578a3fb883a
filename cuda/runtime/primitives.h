// The device-wide algorithms that come from CUB. Arrays are contiguous vectors.
#pragma once

#include "tadpole/ndarray.h"

namespace tadpole::cuda {

/// Replaces each int64 with the sum of those before it.
void exclusive_sum(const NDArray& values);

struct KeyedValues {
  NDArray keys;
  NDArray values;
};

inline KeyedValues new_pairs(DataType type, int64_t count, Device device) {
  return {NDArray::empty(type, {count}, device), NDArray::empty(type, {count}, device)};
}

/// Sorts by the low `key_bits` of the keys, upwards, keeping the order of equals. Both arrays are uint32, or
/// both uint64. It overwrites them; the result may be those or new ones.
KeyedValues sort_by_key(const KeyedValues& pairs, int key_bits);

}  // namespace tadpole::cuda
