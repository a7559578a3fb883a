#include "helpers/cpu/order/candidate_sort.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "array/shape_math.h"

namespace tadpole::cpu {
namespace {

using kernels::Candidates;

constexpr int64_t kMaxInserted = 24;
constexpr int64_t kMaxDigit = 11;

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

/// Sorts by `bits` bits of each distance. Only tickets move: those bits, and below them a place in the list.
/// Not inlined, to keep its table out of the recursion's frames.
[[gnu::noinline]] void sort_by_leading_bits(Candidates list, Candidates spare, int64_t best, int64_t shift,
                                            int64_t bits) {
  const int64_t count = list.count;
  const int64_t place_bits = bit_width(static_cast<uint64_t>(count));
  const int64_t digit_bits = ceil_div(bits, ceil_div(bits, std::min(kMaxDigit, place_bits + 1)));
  const int64_t digits = int64_t{1} << digit_bits;
  int64_t* tickets = spare.keys;
  int64_t* other = spare.indices;
  for (int64_t n = 0; n < count; ++n)
    tickets[n] = static_cast<int64_t>(distance(best, list.keys[n], shift)) << place_bits | n;
  for (int64_t lowest = place_bits; lowest < place_bits + bits; lowest += digit_bits) {
    int64_t starts[int64_t{1} << kMaxDigit];
    std::fill_n(starts, digits, 0);
    const auto start_of = [&](int64_t ticket) -> int64_t& {
      return starts[(ticket >> lowest) & (digits - 1)];
    };
#pragma GCC unroll 4
    for (const int64_t ticket : std::span(tickets, tickets + count)) ++start_of(ticket);
    std::exclusive_scan(starts, starts + digits, starts, int64_t{0});
#pragma GCC unroll 4
    for (const int64_t ticket : std::span(tickets, tickets + count)) other[start_of(ticket)++] = ticket;
    std::swap(tickets, other);
  }
#pragma GCC unroll 4
  for (int64_t n = 0; n < count; ++n) {
    const int64_t place = tickets[n] & ((int64_t{1} << place_bits) - 1);
    other[n] = list.keys[place];
    tickets[n] = list.indices[place];
  }
  std::copy_n(other, count, list.keys);
  std::copy_n(tickets, count, list.indices);
}

}  // namespace

// A radix sort by the leading bits that differ, and again within each run that they leave tied.
// NOLINTNEXTLINE(misc-no-recursion): each level settles at least 11 of the 64 bits
void sort_candidates(const Candidates& list, const Candidates& spare) {
  const int64_t count = list.count;
  if (count <= kMaxInserted) return insertion_sort(list);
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
  const int64_t sorted_bits = std::min({range_bits, count_bits + kSpareBits, 63 - count_bits});
  const int64_t unsorted_bits = range_bits - sorted_bits;
  sort_by_leading_bits(list, spare, best, unsorted_bits, sorted_bits);

  for (int64_t n = 1; unsorted_bits != 0 && n < count; ++n) {
    if (list.keys[n] <= list.keys[n - 1]) continue;
    const uint64_t run = distance(best, list.keys[n], unsorted_bits);
    int64_t begin = n - 1;
    while (begin > 0 && distance(best, list.keys[begin - 1], unsorted_bits) == run) --begin;
    while (n < count && distance(best, list.keys[n], unsorted_bits) == run) ++n;
    sort_candidates({list.keys + begin, list.indices + begin, n - begin}, spare);
  }
}

}  // namespace tadpole::cpu
