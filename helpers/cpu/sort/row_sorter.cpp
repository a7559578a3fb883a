#include "helpers/cpu/sort/row_sorter.h"

#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "array/shape_math.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/sort/counting_sort.h"
#include "helpers/cpu/sort/team_quicksort.h"

namespace tadpole::cpu {
namespace {

using kernels::as;
using kernels::KeySummary;
using kernels::TicketLayout;

/// Up to here, 32-bit tickets leave so few keys tied that they are faster even if they are not exact.
constexpr int kMaxNarrowPositionBits = 10;

/// Up to here, all the keys of a row stay in the cache.
constexpr int kMaxCachedPositionBits = 15;

int significant_bits(uint64_t value) {
  return static_cast<int>(std::bit_width(value));
}

/// The fewest evenly spaced values that include every key.
KeyBuckets buckets_of(const KeySummary& keys) {
  const uint64_t spread = static_cast<uint64_t>(keys.bounds.high) - static_cast<uint64_t>(keys.bounds.low);
  const int alike =
      spread == 0 ? 0 : std::countr_zero(static_cast<uint64_t>(keys.set_in_any ^ keys.set_in_all));
  return {.low = keys.bounds.low, .shift = alike, .bits = significant_bits(spread >> alike)};
}

TicketLayout ticket_layout(KeyBuckets keys, int position_bits, int ticket_bits) {
  const int lost = std::max(keys.bits + position_bits - ticket_bits, 0);
  return {.low = keys.low, .shift = keys.shift + lost, .position_bits = position_bits, .is_exact = lost == 0};
}

/// The items with this key, among items in the order of their keys.
template <typename Item, typename KeyOf>
std::span<Item> run_with_key(std::span<Item> items, int64_t key, const KeyOf& key_of) {
  const auto begin =
      std::partition_point(items.begin(), items.end(), [&](Item item) { return key_of(item) < key; });
  return {begin, std::partition_point(begin, items.end(), [&](Item item) { return key_of(item) == key; })};
}

/// Joins what `of_share(begin, end)` says of each share of `count` keys.
[[gnu::noinline]] KeySummary summarize_shares(int64_t count, Team team,
                                              FunctionRef<KeySummary(int64_t, int64_t)> of_share) {
  std::array<KeySummary, Team::kMaxSize> parts;
  team.for_each_share(
      count, [&](int64_t begin, int64_t end, int64_t member) { parts[member] = of_share(begin, end); });
  for (int member = 1; member < team.size(); ++member) parts[0].include(parts[member]);
  return parts[0];
}

template <typename OfShare>
KeySummary summarize(int64_t count, Team team, const OfShare& of_share) {
  return team.size() == 1 ? of_share(0, count) : summarize_shares(count, team, of_share);
}

template <typename Ticket>
constexpr kernels::KeyBounds kAnyTicket{std::numeric_limits<Ticket>::min(),
                                        std::numeric_limits<Ticket>::max()};

/// Finishes a sort of tickets that are not exact. Each run with one distance gets new tickets, from the
/// narrower range of its own keys, so each level settles all the bits that a ticket has room for.
// NOLINTBEGIN(misc-no-recursion)
template <typename Key, typename Ticket>
struct TieBreaker {
  using Tickets = std::span<Ticket>;

  /// Gives up, and returns false, rather than settle runs of more than `budget` tickets in all.
  [[gnu::noinline]] bool settle_runs(Tickets tickets, int64_t budget = INT64_MAX) const {
    constexpr int64_t kCostOfRun = 4;
    for (size_t end = first_descent(tickets); end < tickets.size(); end = first_descent(tickets)) {
      const Ticket run = distance(tickets[end]);
      size_t begin = end;
      while (begin > 0 && distance(tickets[begin - 1]) == run) --begin;
      while (end < tickets.size() && distance(tickets[end]) == run) ++end;
      budget -= static_cast<int64_t>(end - begin) + kCostOfRun;
      if (budget < 0) return false;
      settle_run(tickets.subspan(begin, end - begin), Team());
      tickets = tickets.subspan(end);
    }
    return true;
  }

  void settle_all_runs(Tickets tickets, Team team) const {
    if (team.size() > 1) return share_runs(tickets, team);
    settle_runs(tickets);
  }

  /// The first ticket whose key is below that of the one before it, or else the size. Repeated keys make many
  /// runs that need nothing, so no branch depends on where a run ends.
  size_t first_descent(Tickets tickets) const {
    constexpr size_t kBlock = 64;
    for (size_t first = 1; first < tickets.size(); first += kBlock) {
      const size_t end = std::min(first + kBlock, tickets.size());
      const Tickets block = tickets.subspan(first - 1, end - first + 1);
      if (!steps.has_ties(reinterpret_cast<std::byte*>(block.data()), std::ssize(block), layout)) continue;
      if (layout.position_bits <= kMaxCachedPositionBits) {
        Key last = key_of(block[0]);
#pragma GCC unroll 4
        for (size_t n = first; n < end; ++n) {
          const Key key = key_of(tickets[n]);
          if (key < std::exchange(last, key)) return n;
        }
        continue;
      }
      for (size_t n = first; n < end; ++n) {
        // Without a tie, both sides read the first key, which is in the cache.
        const Ticket tie = -static_cast<Ticket>(distance(tickets[n - 1]) == distance(tickets[n]));
        if (key_of(tickets[n] & tie) < key_of(tickets[n - 1] & tie)) return n;
      }
    }
    return tickets.size();
  }

  /// Cuts between runs. The team takes on a long run together, and deals out the rest.
  [[gnu::noinline]] void share_runs(Tickets tickets, Team team) const {
    std::array<Tickets, Team::kMaxSize> tasks;
    int64_t task_count = 0;
    for (const int64_t share = ceil_div(std::ssize(tickets), team.size()); !tickets.empty();) {
      const Tickets run = run_with_key(tickets, distance(tickets[std::min(share, std::ssize(tickets)) - 1]),
                                       [&](Ticket ticket) { return distance(ticket); });
      const Team run_team = Team::for_sorting(std::ssize(run));
      if (run_team.size() > 1) settle_run(run, run_team);
      tasks[task_count++] = {tickets.begin(), run_team.size() > 1 ? run.begin() : run.end()};
      tickets = {run.end(), tickets.end()};
    }
    team.for_each_task(task_count, [&](int64_t task) { settle_runs(tasks[task]); });
  }

  [[gnu::noinline]] void settle_run(Tickets run, Team team) const {
    constexpr size_t kMaxInserted = 6;
    if (run.size() <= kMaxInserted) {
      for (size_t next = 1; next < run.size(); ++next) {
        for (size_t at = next; at > 0 && key_of(run[at]) < key_of(run[at - 1]); --at)
          std::swap(run[at], run[at - 1]);
      }
      return;
    }
    const KeySummary summary = summarize(std::ssize(run), team, [&](int64_t begin, int64_t end) {
      KeySummary part;
      for (int64_t n = begin; n < end; ++n) {
        const int64_t key = key_of(run[n]);
        part.include({{key, key}, key, key});
      }
      return part;
    });
    if (summary.bounds.low == summary.bounds.high) return;
    const TieBreaker finer{keys, ticket_layout(buckets_of(summary), layout.position_bits, 8 * sizeof(Ticket)),
                           quicksort, steps};
    team.for_each_share(std::ssize(run), [&](int64_t begin, int64_t end, int64_t /*member*/) {
      for (int64_t n = begin; n < end; ++n)
        run[n] = finer.layout.ticket(key_of(run[n]), layout.position(run[n]));
    });
    sort_integers(quicksort, reinterpret_cast<std::byte*>(run.data()), std::ssize(run), kAnyTicket<Ticket>,
                  team);
    if (!finer.layout.is_exact) finer.settle_all_runs(run, team);
  }

  Ticket distance(Ticket ticket) const {
    return ticket >> layout.position_bits;
  }
  Key key_of(Ticket ticket) const {
    return keys[layout.position(ticket)];
  }

  const Key* keys;
  TicketLayout layout;
  const kernels::Quicksort& quicksort;
  const kernels::TicketKernels& steps;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

RowSorter::RowSorter(DataType type, bool descending, int64_t length, Team team)
    : rule_(kernels::ascending_key_rule(type, descending)),
      length_(length),
      team_(team),
      codec_(kernels::key_codec(rule_)),
      quicksorts_{kernels::quicksort_kernels(4), kernels::quicksort_kernels(8)},
      tickets_{kernels::ticket_kernels(key_width(), 4), kernels::ticket_kernels(key_width(), 8)} {}

KeySummary RowSorter::encode(const std::byte* row, std::byte* keys) const {
  return summarize(length_, team_, [&](int64_t begin, int64_t end) {
    return codec_.encode(keys + begin * key_width(), row + begin * rule_.width, end - begin, rule_);
  });
}

// Equal elements mostly have equal bits, so the keys alone are sorted, and not stably.
void RowSorter::sort(const std::byte* row, std::byte* values, std::byte* keys) const {
  if (key_width() == rule_.width) keys = values;
  const KeySummary summary = encode(row, keys);
  sort_integers(quicksorts_[key_width() / 8], keys, length_, summary.bounds, team_,
                [&](int64_t begin, int64_t end) {
                  codec_.decode(values + begin * rule_.width, keys + begin * key_width(), end - begin, rule_);
                });
  if (!summary.loses_bits) return;
  kernels::pick_by_width(rule_.width, [&]<typename Bits>(Bits) {
    restore_ties(as<Bits>(row), as<Bits>(values), rule_.key_of(static_cast<Bits>(rule_.is_bool ? 1 : 0)));
    if (rule_.is_float()) restore_ties(as<Bits>(row), as<Bits>(values), rule_.nan_key);
  });
}

// This reads the row again, and another thread may have changed it. So only the run's end stops the writing.
template <typename Bits>
void RowSorter::restore_ties(const Bits* row, Bits* values, int64_t key) const {
  const auto key_of = [rule = rule_](Bits bits) -> int64_t { return rule.key_of(bits); };
  const std::span<Bits> run = run_with_key(std::span(values, values + length_), key, key_of);
  if (run.empty()) return;
  std::array<int64_t, Team::kMaxSize> ends;
  ends[0] = std::ssize(run);
  if (team_.size() > 1) {
    team_.for_each_share(length_, [&](int64_t begin, int64_t end, int64_t member) {
      ends[member] = std::count_if(row + begin, row + end, [=](Bits bits) { return key_of(bits) == key; });
    });
    std::inclusive_scan(ends.begin(), ends.begin() + team_.size(), ends.begin());
  }
  team_.for_each_share(length_, [&, key_of, key, run](int64_t begin, int64_t end, int64_t member) {
    const int64_t limit = std::min(ends[member], std::ssize(run));
    for (int64_t n = begin, place = member == 0 ? 0 : ends[member - 1]; n < end && place < limit; ++n) {
      run[place] = row[n];
      place += key_of(row[n]) == key ? 1 : 0;
    }
  });
}

void RowSorter::argsort(const std::byte* row, int64_t* positions, std::byte* keys, std::byte* tickets) const {
  const KeyBuckets buckets = buckets_of(encode(row, keys));
  if (buckets.bits == 0) {
    return team_.for_each_share(length_, [&](int64_t begin, int64_t end, int64_t /*member*/) {
      std::iota(positions + begin, positions + end, begin);
    });
  }
  const auto with_keys = [&](const auto& use) {
    key_width() == 4 ? use(as<int32_t>(keys)) : use(as<int64_t>(keys));
  };
  if (suits_counting_sort(length_, buckets, team_)) {
    return with_keys([&](const auto* typed_keys) {
      counting_sort(typed_keys, length_, buckets, team_, as<int64_t>(tickets), positions);
    });
  }

  const int position_bits = significant_bits(static_cast<uint64_t>(length_ - 1));
  const TicketLayout narrow = ticket_layout(buckets, position_bits, 32);
  const bool is_wide = position_bits > (narrow.is_exact ? 30 : kMaxNarrowPositionBits);
  with_keys([&](const auto* typed_keys) {
    if (!is_wide && sort_tickets(typed_keys, as<int32_t>(tickets), narrow, positions)) return;
    sort_tickets(typed_keys, positions, ticket_layout(buckets, position_bits, 64), positions);
  });
}

template <typename Key, typename Ticket>
bool RowSorter::sort_tickets(const Key* keys, Ticket* tickets, const TicketLayout& layout,
                             int64_t* positions) const {
  const kernels::Quicksort& quicksort = quicksorts_[sizeof(Ticket) / 8];
  const kernels::TicketKernels& steps = tickets_[sizeof(Ticket) / 8];
  auto* bytes = reinterpret_cast<std::byte*>(tickets);
  team_.for_each_share(length_, [&](int64_t begin, int64_t end, int64_t /*member*/) {
    steps.make(bytes, reinterpret_cast<const std::byte*>(keys), begin, end, layout);
  });
  const auto take_positions = [&](int64_t begin, int64_t end, int64_t /*member*/ = 0) {
    steps.take_positions(positions + begin, bytes + begin * quicksort.width, end - begin, layout);
  };
  if (layout.is_exact) {
    sort_integers(quicksort, bytes, length_, kAnyTicket<Ticket>, team_, take_positions);
    return true;
  }
  sort_integers(quicksort, bytes, length_, kAnyTicket<Ticket>, team_);
  const TieBreaker<Key, Ticket> ties{keys, layout, quicksort, steps};
  if constexpr (sizeof(Ticket) == 8) {
    ties.settle_all_runs({tickets, tickets + length_}, team_);
  } else if (!ties.settle_runs({tickets, tickets + length_}, length_ / 4)) {
    return false;
  }
  team_.for_each_share(length_, take_positions);
  return true;
}

}  // namespace tadpole::cpu
