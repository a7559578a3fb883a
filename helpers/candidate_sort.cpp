#include "helpers/candidate_sort.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "array/shape_math.h"

namespace tadpole::helpers {
namespace {

using kernels::Candidates;

constexpr int64_t kMostInserted = 24;
constexpr int64_t kWidestDigit = 11;

// Sorting by this many more bits than the count has leaves few keys tied, however wide they are.
constexpr int64_t kSpareBits = 6;

int64_t bit_width(uint64_t value) {
  return static_cast<int64_t>(std::bit_width(value));
}

void insertion_sort(const Candidates& list) {
  const auto [keys, indices, count] = list;
  for (int64_t next = 1; next < count; ++next) {
    const int64_t key = keys[next];
    const int64_t index = indices[next];
    int64_t at = next;
    for (; at > 0 && keys[at - 1] < key; --at) {
      keys[at] = keys[at - 1];
      indices[at] = indices[at - 1];
    }
    keys[at] = key;
    indices[at] = index;
  }
}

/// How far a key is behind the best one, without its lowest bits.
uint64_t distance(int64_t best, int64_t key, int64_t shift) {
  return (static_cast<uint64_t>(best) - static_cast<uint64_t>(key)) >> shift;
}

// Not inlined, to keep its table out of the recursion's frames.
[[gnu::noinline]] void sort_by_digit(Candidates to, Candidates from, int64_t best, int64_t shift,
                                     int64_t bits) {
  int64_t starts[int64_t{1} << kWidestDigit];
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  std::fill_n(starts, mask + 1, 0);
  for (int64_t n = 0; n < from.count; ++n) ++starts[distance(best, from.keys[n], shift) & mask];
  std::exclusive_scan(starts, starts + mask + 1, starts, int64_t{0});
  for (int64_t n = 0; n < from.count; ++n) {
    const int64_t key = from.keys[n];
    const int64_t at = starts[distance(best, key, shift) & mask]++;
    to.keys[at] = key;
    to.indices[at] = from.indices[n];
  }
}

}  // namespace

// A radix sort by the leading bits that differ, and again within each run that they leave tied.
// NOLINTNEXTLINE(misc-no-recursion): each level settles at least 11 of the 64 bits
void sort_candidates(const Candidates& list, const Candidates& spare) {
  const int64_t count = list.count;
  if (count <= kMostInserted) return insertion_sort(list);
  int64_t best = list.keys[0];
  int64_t worst = best;
  bool in_order = true;
  for (int64_t n = 1; n < count; ++n) {
    in_order &= list.keys[n] <= worst;
    best = std::max(best, list.keys[n]);
    worst = std::min(worst, list.keys[n]);
  }
  if (in_order) return;

  const int64_t count_bits = bit_width(static_cast<uint64_t>(count));
  const int64_t range_bits = bit_width(distance(best, worst, 0));
  const int64_t sorted_bits = std::min(range_bits, count_bits + kSpareBits);
  const int64_t passes = ceil_div(sorted_bits, std::min(kWidestDigit, count_bits + 1));
  const int64_t digit_bits = ceil_div(sorted_bits, passes);
  const int64_t unsorted_bits = std::max<int64_t>(range_bits - passes * digit_bits, 0);
  Candidates from = list;
  Candidates to{spare.keys, spare.indices, count};
  for (int64_t pass = 0; pass < passes; ++pass) {
    sort_by_digit(to, from, best, unsorted_bits + pass * digit_bits, digit_bits);
    std::swap(from, to);
  }
  if (from.keys != list.keys) {
    std::copy_n(from.keys, count, list.keys);
    std::copy_n(from.indices, count, list.indices);
  }

  for (int64_t n = 1; unsorted_bits != 0 && n < count; ++n) {
    if (list.keys[n] <= list.keys[n - 1]) continue;
    const uint64_t run = distance(best, list.keys[n], unsorted_bits);
    int64_t begin = n - 1;
    while (begin > 0 && distance(best, list.keys[begin - 1], unsorted_bits) == run) --begin;
    while (n < count && distance(best, list.keys[n], unsorted_bits) == run) ++n;
    sort_candidates({list.keys + begin, list.indices + begin, n - begin}, spare);
  }
}

}  // namespace tadpole::helpers
