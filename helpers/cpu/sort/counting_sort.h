#pragma once

#include "helpers/cpu/sort/team.h"

namespace tadpole::cpu {

/// Keys that take few values: `low`, and then one each 2^shift, up to 2^bits in all.
struct KeyBuckets {
  int64_t low;
  int shift;
  int bits;
};

/// Whether counting is faster than comparing. Its tables then take at most 4 bytes for each key.
inline bool suits_counting_sort(int64_t count, KeyBuckets buckets, Team team) {
  return buckets.bits <= 12 && count >= (int64_t{2} * team.size() << buckets.bits) + 256 * team.size();
}

/// Gives the positions of the keys in ascending order, stably. Key is int32_t or int64_t.
template <typename Key>
void counting_sort(const Key* keys, int64_t count, KeyBuckets buckets, Team team, int64_t* tables,
                   int64_t* positions);

}  // namespace tadpole::cpu
