// A static B+ tree over a row of ascending sort keys. A node is one cache line, so a step down is one
// comparison of vectors. Level 0 is the row, and each level above has the last key of every node below but
// the last. The largest key fills the rest of a level's last node.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

inline constexpr int64_t kTreeNodeBytes = 64;

/// The most searches that go down a tree together.
inline constexpr int64_t kSearchesInFlight = 128;

struct TreeLayout {
  static constexpr int kMaxLevels = 21;  // for 2^63 keys, eight to a node

  int64_t length;  ///< Of the row, and not 0.
  int levels;
  int64_t starts[kMaxLevels + 1];  ///< Each level's offset in bytes, and then the tree's size.
};

/// Packed rows of keys that are each a node at most, and need no tree. A node's bytes after them can be read.
struct ShortRows {
  const std::byte* keys;
  int64_t length;
  int64_t searches_each;
  int64_t searches_done;  ///< In the first row.
};

struct SearchTree {
  /// Completes a tree whose row is in place.
  void (*build)(std::byte* tree, const TreeLayout& layout);

  /// Counts the row's keys below each of `keys`, or with `right` those not above it. Whatever the row's
  /// order, it stays inside the tree and gives 0 to the row's length.
  void (*search)(int64_t* positions, const std::byte* keys, int64_t count, const std::byte* tree,
                 const TreeLayout& layout, bool right);

  /// The same for searches that go through one short row after another.
  void (*search_short_rows)(int64_t* positions, const std::byte* keys, int64_t count, const ShortRows& rows,
                            bool right);
};

SearchTree search_tree(int64_t width);

}  // namespace tadpole::kernels
