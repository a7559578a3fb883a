// Sums over pairs of a query and an item, where the items are read as they lie and widened in registers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tadpole/dtype.h"

namespace tadpole::blas {

/// Kernels take this many items at a time.
inline constexpr int64_t kItemsPerGroup = 4;

/// No sum of so many products of bytes passes int32.
inline constexpr int64_t kMaxSumDepth = 16384;

enum class Term : uint8_t {
  kProduct,
  kProductAndSquare,  ///< Also each item's square.
  kSquaredDifference,
  kDifferingBits,
  kDifferingBitsOfWords,  ///< The same by one instruction, which row_sum_kernels chooses where there is one.
};

/// Queries are float32, int16 for exact products, or uint8 for bits. Sums are float32 or else int32.
struct RowSums {
  const std::byte* queries;  ///< Packed rows of `depth`.
  const std::byte* table;
  int64_t row_step;
  const int64_t* items;  ///< Rows of the table: `count` rounded up to whole groups, and then `ahead` more.
  int64_t count;
  int64_t ahead = 0;  ///< How many items further on to prefetch.
  int64_t depth;
  const float* scales = nullptr;  ///< One for each item, for kSquaredDifference.
  std::byte* sums;                ///< A row for each query.
  int64_t sums_pitch = 0;         ///< In elements.
  std::byte* squares;
};

using RowSumKernel = void (*)(const RowSums& task);

/// Every kernel sums a pair in one order, which follows from the depth alone: each lane in turn, and then the
/// lanes as a tree.
struct RowSumKernels {
  RowSumKernel one_query;       ///< Null if this CPU cannot widen such items in registers.
  RowSumKernel one_query_wide;  ///< For items of the queries' type.
  RowSumKernel batch_wide;  ///< The same for `batch` queries, with no squares and no prefetching; or null.
  int64_t batch;
  int64_t min_depth;
};

RowSumKernels row_sum_kernels(Term term, DataType queries, DataType items);

}  // namespace tadpole::blas
