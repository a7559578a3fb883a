#pragma once

#include <cstring>

#include "tadpole/ndarray.h"

namespace tadpole {

/// A scalar on the CPU, in the low bytes of a number that a kernel can take as an argument.
inline uint64_t scalar_bits(const NDArray& scalar) {
  uint64_t bits = 0;
  std::memcpy(&bits, scalar.bytes(), static_cast<size_t>(scalar.item_size()));
  return bits;
}

}  // namespace tadpole
