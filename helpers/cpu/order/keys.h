// The sort keys of contiguous elements.
#pragma once

#include "helpers/common/sort_key.h"
#include "helpers/cpu/loop/copy_rectangle.h"
#include "helpers/cpu/order/key_search.h"
#include "helpers/cpu/simd/rows_kernel.h"

namespace tadpole::kernels {

/// Every buffer of keys has this much room past its end, so that kernels need no partial vectors there.
inline constexpr int64_t kKeyPaddingBytes = 64;

inline constexpr int64_t kVectorsPerBlock = 16;

/// The hardware's own prefetching starts afresh on each page, and these kernels are fast enough to notice.
inline constexpr int64_t kPrefetchBytes = 2048;

struct Best {
  int64_t key;
  int64_t position;
};

struct KeyMaker {
  /// Returns the largest key. `count` is not 0; `keys` may be `elements`. It prefetches what lies `ahead`
  /// bytes further on.
  int64_t (*make)(std::byte* keys, const std::byte* elements, int64_t count, const KeyRule& rule,
                  int64_t ahead);

  /// For each block of kVectorsPerBlock vectors, one vector with the largest key of each lane.
  void (*block_maxima)(std::byte* maxima, const std::byte* elements, int64_t blocks, const KeyRule& rule);

  /// KeySearch::collect for whole blocks of elements. It reads only those whose maxima reach the floor.
  int64_t (*collect)(const std::byte* elements, const std::byte* maxima, const KeyRule& rule, int64_t begin,
                     int64_t end, int64_t floor, int64_t base, Candidates& list, int64_t limit);

  /// The first of the largest keys in each row. `length` is not 0.
  void (*first_bests)(Best* bests, Plane rows, int64_t row_count, int64_t length, const KeyRule& rule);

  int64_t lanes;
};

KeyMaker key_maker(const KeyRule& rule);

/// Gives input 2, a scalar, where inputs 0 and 1 have the same key, and 0 elsewhere.
RowsKernel mark_ties_kernel(DataType type);

}  // namespace tadpole::kernels
