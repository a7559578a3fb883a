#include "helpers/cpu/sort/counting_sort.h"

#include <utility>

#include "helpers/cpu/simd/prefetch.h"

namespace tadpole::cpu {

template <typename Key>
void counting_sort(const Key* keys, int64_t count, KeyBuckets buckets, Team team, int64_t* tables,
                   int64_t* positions) {
  const int64_t size = int64_t{1} << buckets.bits;
  // Spare entries keep the threads' tables on different cache lines.
  const int64_t pitch = size + 16;
  const auto for_each_key = [&](auto visit) {
    team.for_each_share(count, [=](int64_t begin, int64_t end, int64_t member) {
      int64_t* table = tables + member * pitch;
      const Key* row = keys;
      const auto low = static_cast<uint64_t>(buckets.low);
      const int shift = buckets.shift;
      const auto last = static_cast<uint64_t>(size - 1);
      const auto own_visit = visit;
      for (int64_t n = begin; n < end; ++n)
        own_visit(table[(static_cast<uint64_t>(row[n]) - low) >> shift & last], n);
    });
  };
  std::fill_n(tables, team.size() * pitch, 0);
  for_each_key([](int64_t& tally, int64_t /*position*/) { ++tally; });
  int64_t start = 0;
  for (int64_t bucket = 0; bucket < size; ++bucket) {
    for (int64_t member = 0; member < team.size(); ++member)
      start += std::exchange(tables[member * pitch + bucket], start);
  }
  for_each_key([positions](int64_t& place, int64_t position) {
    int64_t* to = positions + place++;
    *to = position;
    // The hardware follows only a few streams.
    kernels::prefetch(reinterpret_cast<uintptr_t>(to) + 64);
  });
}

template void counting_sort(const int32_t*, int64_t, KeyBuckets, Team, int64_t*, int64_t*);
template void counting_sort(const int64_t*, int64_t, KeyBuckets, Team, int64_t*, int64_t*);

}  // namespace tadpole::cpu
