// The sort keys of many rows at once, as the tables of sorting_network.h.
#pragma once

#include "helpers/common/sort_key.h"
#include "helpers/cpu/loop/copy_rectangle.h"
#include "helpers/cpu/order/sorting_network.h"

namespace tadpole::kernels {

/// For each of `count` positions, the elements of all rows side by side.
struct Lines {
  const std::byte* data;
  int64_t step;  ///< In bytes.
  int64_t count;
  bool is_cached = false;  ///< If so, nothing is fetched ahead.
};

/// What is known of one group of consecutive positions: a line of each of three tables.
struct Leaders {
  std::byte* keys;
  std::byte* positions;   ///< Of the first element with that key.
  std::byte* runners_up;  ///< No other element of the group has a larger key.
};

inline constexpr int64_t kMinTurned = 4;

struct LaneKeys {
  /// One line of the table for each of `lines`.
  void (*make)(std::byte* keys, TableShape shape, Lines lines, const KeyRule& rule);

  /// The same from `length` contiguous elements of each row, at least kMinTurned.
  void (*make_turned)(std::byte* keys, TableShape shape, Plane rows, int64_t length, const KeyRule& rule);

  /// Adds `lines`, from position `first` on, to a group, or begins the group with them.
  void (*lead)(const Leaders& group, bool begins, int64_t rows, Lines lines, int64_t first,
               const KeyRule& rule);
};

LaneKeys lane_keys(const KeyRule& rule);

}  // namespace tadpole::kernels
