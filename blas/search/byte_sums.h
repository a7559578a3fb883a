// Exact inner products of a batch of byte queries with byte items, for CPUs that multiply four pairs of bytes
// in each lane (AVX-512 VNNI).
#pragma once

#include <cstdint>

#include "blas/search/row_sums.h"

namespace tadpole::blas {

/// The kernel takes this many items at a time, and writes sums for them all.
inline constexpr int64_t kItemsPerBytePanel = 32;

/// The instruction takes one signed and one unsigned factor, so a query's bytes come with this bit flipped.
inline constexpr uint8_t kFlippedBit = 0x80;

/// The queries are packed rows of flipped bytes, and three more bytes may be read after them. The list of
/// items is read up to two panels past `count`. `squares` may be null.
using ByteSumKernel = void (*)(const RowSums& task, int64_t queries);

/// `items` is int8 or uint8. Null if this CPU or SIMD target lacks the instruction.
ByteSumKernel byte_sum_kernel(DataType items);

}  // namespace tadpole::blas
