// Searches in a padded buffer of keys. A `floor` is always a value that a key can have.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// Keys, widened, beside the indices of their elements.
struct Candidates {
  int64_t* keys;
  int64_t* indices;
  int64_t count;
};

/// How far past its limit `collect` may fill a list.
inline constexpr int64_t kCollectOvershoot = 66;

struct KeySearch {
  /// Appends the keys in [begin, end) that are at least `floor`, as indices `base` + position. Stops early
  /// once the list has reached `limit`, and returns where.
  int64_t (*collect)(const std::byte* keys, int64_t begin, int64_t end, int64_t floor, int64_t base,
                     Candidates& list, int64_t limit);

  /// to[n] is the largest of from[n], from[n + length] and so on. `length` is whole vectors, and at most
  /// `count`; a last partial vector is left out.
  void (*fold)(std::byte* to, int64_t length, const std::byte* from, int64_t count);

  /// A value that k to k + slack keys reach, or else the k-th largest key; `floor` if that is higher.
  int64_t (*threshold)(const std::byte* keys, int64_t count, int64_t k, int64_t slack, int64_t floor);
};

KeySearch key_search(int64_t width);

/// Gives each key whose bit of `mask` is 0 the lowest value, and says whether any still reaches the floor.
/// The spare bits of the last word are 0.
using MaskKeys = bool (*)(std::byte* keys, const uint64_t* mask, int64_t count, int64_t floor);

/// For keys of 4 or 8 bytes.
MaskKeys mask_keys_kernel(int64_t width);

/// The time of sort_by_counting grows with the square of the count.
inline constexpr int64_t kMaxCounted = 80;

/// Writes the whole list to `sorted`, best first, keeping the order of equal keys.
void sort_by_counting(const Candidates& list, const Candidates& sorted);

}  // namespace tadpole::kernels
