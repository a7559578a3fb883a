// Runs a kernel written for contiguous elements of one type over operands of any layout and type.
#pragma once

#include <initializer_list>

#include "helpers/cpu/simd/rows_kernel.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

struct MapInput {
  const NDArray& array;
  DataType as;  ///< The type that the kernel reads.
};

/// A mask as a kernel reads it: any one-byte type is used as it is.
inline MapInput mask_input(const NDArray& mask) {
  return {mask, mask.item_size() == 1 ? mask.dtype() : DataType::kBool};
}

/// Up to three inputs broadcast to `out`. Each is disjoint from it, or the same elements. Operands that are
/// not contiguous in the kernel's type pass through a cache-sized buffer, so scratch does not grow with the
/// size. `effort` is the kernel's arithmetic for one element, as the bytes of traffic that take as long.
void map_elements(kernels::RowsKernel kernel, const NDArray& out, std::initializer_list<MapInput> inputs,
                  int64_t effort = 0);

}  // namespace tadpole::cpu
