// Finds the k best of many short rows at once, one row in each vector lane.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

inline constexpr int64_t kMaxPlaces = 128;

/// The longest table for a k over 1. A ticket must have room for twice the bits of a position.
inline constexpr int64_t kMaxTableLength = 1024;

/// The width of a table's entries, which are signed: keys or positions.
constexpr int64_t entry_width(int64_t key_width) {
  return key_width == 8 ? 8 : 4;
}

/// Tables have an entry for each row in each line, and lines `pitch` entries apart.
struct TableShape {
  int64_t rows;  ///< At least a vector's lanes.
  int64_t pitch;
};

struct SortingNetworkKernels {
  /// From `length` lines of keys, k lines of positions: best first, and of equal keys the earlier first.
  void (*top_k)(std::byte* positions, int64_t k, const std::byte* keys, int64_t length, TableShape shape);

  /// Puts each row's k positions in increasing order.
  void (*sort_positions)(std::byte* positions, int64_t k, TableShape shape);

  int64_t lanes;
};

SortingNetworkKernels sorting_network_kernels(int64_t key_width);

}  // namespace tadpole::kernels
