// From indices to byte offsets, checking each.
#pragma once

#include <cstdint>
#include <span>

#include "tadpole/dtype.h"

namespace tadpole::kernels {

/// How indices that were converted to int64 address one axis.
struct IndexRule {
  IndexRule(DataType type, int64_t length, int64_t byte_step)
      : bound(static_cast<uint64_t>(length)), wrap(is_signed_integer(type) ? bound : 0), step(byte_step) {}

  /// Counted from the start; `bound` or more for a bad index.
  uint64_t position(int64_t index) const {
    return static_cast<uint64_t>(index) + (wrap & static_cast<uint64_t>(index >> 63));
  }
  bool admits(int64_t index) const { return position(index) < bound; }

  uint64_t bound;
  uint64_t wrap;  ///< Added to a negative index. It is 0 for uint64, whose large values only look negative.
  int64_t step;
};

/// Another thread may change an index, so the value that was checked must be the one that is used.
template <typename Index>
[[gnu::always_inline]] inline int64_t read_once(const Index* index) {
  return *static_cast<const volatile Index*>(index);
}

// Each is false if an index is bad, and the offsets are then of no use.
bool all_admitted(std::span<const int64_t> indices, const IndexRule& rule);
bool tuple_offsets(const int64_t* tuples, std::span<const IndexRule> rules, std::span<int64_t> offsets);

/// Adds `starts[n]`, if given, to offset n. The offsets may take the place of the indices.
bool index_offsets(const int64_t* indices, const IndexRule& rule, std::span<int64_t> offsets,
                   const int64_t* starts = nullptr);

}  // namespace tadpole::kernels
