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

/// What a loop does with an index outside 0 to n - 1.
enum class Outside : uint8_t {
  kStops,
  kWraps,    ///< It counts from the end, and the loop stops if it is still outside.
  kAllowed,  ///< It names nothing.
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

/// `array + position` if that is below `bound`, or else `stand_in`. It takes no branch, since which it will
/// be is hard to predict.
template <typename T>
[[gnu::always_inline]] inline T* element_or(T* array, uint64_t position, uint64_t bound, T* stand_in) {
  const uintptr_t inside = -static_cast<uintptr_t>(position < bound);
  const auto other = reinterpret_cast<uintptr_t>(stand_in);
  const uintptr_t element = reinterpret_cast<uintptr_t>(array) + position * sizeof(T);
  return reinterpret_cast<T*>(other + ((element - other) & inside));  // NOLINT(performance-no-int-to-ptr)
}

/// The offset that leads from `base` to an address in another array.
inline int64_t offset_to(const void* address, const void* base) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base));
}

/// Marks the offset of a tuple that names nothing.
inline constexpr int64_t kOutside = INT64_MIN;

/// The same for tuples in which no index counts from the end or is bad: one with an index outside 0 to
/// bound - 1 gets the offset `outside`. The offsets may take the place of `starts`,
/// or of tuples of one index.
void offsets_or(int64_t outside, const int64_t* tuples, std::span<const IndexRule> rules,
                std::span<int64_t> offsets, const int64_t* starts);

}  // namespace tadpole::kernels
