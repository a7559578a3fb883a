#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "helpers/common/reduction.h"

namespace tadpole::kernels {

/// Combines rows of updates, in order, with the rows at `to + to_offsets[n]`. All distances are in bytes, and
/// there is at least one row.
struct RowScatter {
  int64_t from_offset(int64_t n) const { return from_offsets != nullptr ? from_offsets[n] : n * from_step; }

  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  std::span<const int64_t> to_offsets = {};
  const int64_t* from_offsets = nullptr;  ///< Null if the updates are `from_step` apart.
  int64_t from_step = 0;
  bool exceeds_cache = false;  ///< Whether the destinations spread over more than a core's own caches hold.

  int64_t cols = 1;
  int64_t to_col_step = 0;
  int64_t from_col_step = 0;

  // The whole is done `repeats` times, with both sides moved along.
  int64_t repeats = 1;
  int64_t to_repeat_step = 0;
  int64_t from_repeat_step = 0;
};

/// What a core's own caches can be relied on to hold.
inline constexpr int64_t kCachedBytes = 256 << 10;

using ScatterRows = void (*)(const RowScatter& job);

/// The updates have `type`. So has the target, unless accumulates_in_float32.
ScatterRows scatter_rows_kernel(DataType type, Reduction reduction);

}  // namespace tadpole::kernels
