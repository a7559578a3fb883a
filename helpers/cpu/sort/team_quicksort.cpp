// The first levels of a quicksort go in rounds. In each, every thread partitions what lies in its own share
// of the keys, and then all swap the keys that this left on the wrong side of their whole stretch.
#include "helpers/cpu/sort/team_quicksort.h"

#include <array>
#include <atomic>
#include <utility>

#include "helpers/cpu/simd/dispatch.h"

namespace tadpole::cpu {
namespace {

using kernels::KeyBounds;

class PartitionRounds {
 public:
  PartitionRounds(const kernels::Quicksort& quicksort, std::byte* keys, int64_t count, KeyBounds bounds,
                  Team team)
      : quicksort_(quicksort), keys_(keys), count_(count), team_(team) {
    stretches_[0] = {0, count, bounds, bounds.low};
  }

  void sort(RangeFinisher finish) {
    for (int round = 0; round < kMaxRounds && choose_pivots(); ++round) {
      team_.for_each_share(
          count_, [&](int64_t begin, int64_t end, int64_t member) { partition_share(begin, end, member); });
      const int64_t misplaced = split_stretches();
      if (misplaced > 0)
        team_.for_each_share(misplaced, [&](int64_t begin, int64_t end, int64_t) { swap(begin, end); });
    }
    team_.for_each_task(stretch_count_, [&](int64_t task) {
      const Stretch& stretch = stretches_[task];
      quicksort_.sort(at(stretch.begin), stretch.end - stretch.begin, stretch.bounds);
      finish(stretch.begin, stretch.end);
    });
  }

 private:
  /// With several for each thread, one that finishes early finds another.
  static constexpr int64_t kStretchesEach = 6;
  static constexpr int64_t kMaxStretches = 8 * Team::kMaxSize;
  static constexpr int kMaxRounds = 24;

  struct Stretch {
    int64_t begin;
    int64_t end;
    KeyBounds bounds;
    int64_t pivot;  ///< The low bound, unless the stretch is being split.

    bool splits() const { return pivot != bounds.low; }
  };

  /// The part of a stretch in one share. Its low keys end at `middle`.
  struct Piece {
    int64_t begin;
    int64_t middle;
    int64_t end;
  };

  struct Swap {
    int64_t first;
    int64_t second;
    int64_t count;
  };

  std::byte* at(int64_t position) const { return keys_ + position * quicksort_.width; }

  /// Says whether any stretch is to be split.
  bool choose_pivots() {
    const int64_t longest = count_ / (kStretchesEach * team_.size());
    int64_t after = stretch_count_;
    for (int64_t n = 0; n < stretch_count_ && after < kMaxStretches; ++n) {
      Stretch& stretch = stretches_[n];
      const int64_t length = stretch.end - stretch.begin;
      if (length <= longest || stretch.bounds.low == stretch.bounds.high) continue;
      stretch.pivot = quicksort_.choose_pivot(at(stretch.begin), length, stretch.bounds);
      ++after;
    }
    return after > stretch_count_;
  }

  /// Both are in order, so a stretch's number plus a member's is different for each piece.
  void partition_share(int64_t share_begin, int64_t share_end, int64_t member) {
    for (int64_t n = 0; n < stretch_count_; ++n) {
      const int64_t begin = std::max(stretches_[n].begin, share_begin);
      const int64_t end = std::min(stretches_[n].end, share_end);
      if (!stretches_[n].splits() || begin >= end) continue;
      pieces_[n + member] = {begin, begin + quicksort_.partition(at(begin), end - begin, stretches_[n].pivot),
                             end};
    }
  }

  /// Lists the swaps that join the pieces, and returns how many pairs of keys they move.
  int64_t split_stretches() {
    swap_count_ = 0;
    int64_t member = team_.size() - 1;
    int64_t place = stretch_count_;
    for (int64_t n = 0; n < stretch_count_; ++n) place += stretches_[n].splits() ? 1 : 0;
    for (int64_t n = std::exchange(stretch_count_, place) - 1; n >= 0; --n) {
      const Stretch stretch = stretches_[n];
      if (!stretch.splits()) {
        stretches_[--place] = stretch;
        continue;
      }
      while (team_.share_start(count_, member) >= stretch.end) --member;
      const int64_t last = n + member;
      while (team_.share_start(count_, member) > stretch.begin) --member;
      const int64_t middle = join_pieces(n + member, last);
      stretches_[--place] = {middle, stretch.end, stretch.bounds.from(stretch.pivot), stretch.pivot};
      stretches_[--place] = {stretch.begin, middle, stretch.bounds.below(stretch.pivot), stretch.bounds.low};
    }
    int64_t misplaced = 0;
    for (int64_t n = 0; n < swap_count_; ++n) misplaced += swaps_[n].count;
    return misplaced;
  }

  /// Trades the high keys of the first pieces for the low keys of the last, and returns where the low ones
  /// end.
  int64_t join_pieces(int64_t first, int64_t last) {
    int64_t middle = pieces_[first].begin;
    for (int64_t n = first; n <= last; ++n) middle += pieces_[n].middle - pieces_[n].begin;
    while (first < last) {
      Piece& front = pieces_[first];
      Piece& back = pieces_[last];
      const int64_t count = std::min(front.end - front.middle, back.middle - back.begin);
      back.middle -= count;
      swaps_[swap_count_++] = {front.middle, back.middle, count};
      front.middle += count;
      front.middle == front.end ? ++first : --last;
    }
    return middle;
  }

  /// Moves pairs [begin, end) of all that the swaps list.
  void swap(int64_t begin, int64_t end) const {
    for (int64_t n = 0; n < swap_count_; ++n) {
      const auto [first, second, count] = swaps_[n];
      const int64_t from = std::clamp<int64_t>(begin, 0, count);
      const int64_t to = std::clamp<int64_t>(end, 0, count);
      using kernels::as;
      std::swap_ranges(as<int32_t>(at(first + from)), as<int32_t>(at(first + to)),
                       as<int32_t>(at(second + from)));
      begin -= count;
      end -= count;
    }
  }

  const kernels::Quicksort& quicksort_;
  std::byte* keys_;
  int64_t count_;
  Team team_;
  int64_t stretch_count_ = 1;
  int64_t swap_count_ = 0;
  std::array<Stretch, kMaxStretches> stretches_;
  std::array<Piece, kMaxStretches + Team::kMaxSize> pieces_;
  std::array<Swap, Team::kMaxSize> swaps_;  ///< Each settles one border between shares.
};

/// Not inlined, to keep the tables off the stack of a thread that works alone.
[[gnu::noinline]] void sort_in_rounds(const kernels::Quicksort& quicksort, std::byte* keys, int64_t count,
                                      KeyBounds bounds, Team team, RangeFinisher finish) {
  PartitionRounds(quicksort, keys, count, bounds, team).sort(finish);
}

template <typename Key>
bool are_in_order(const Key* keys, int64_t count, Team team) {
  std::atomic<bool> in_order = true;
  team.for_each_share(count - 1, [&](int64_t begin, int64_t end, int64_t /*member*/) {
    // A block has no branch, so that the compiler can use vectors.
    constexpr int64_t kBlock = 128;
    Key descents = 0;
    for (; begin < end && descents == 0; begin += kBlock) {
      for (int64_t n = begin; n < std::min(begin + kBlock, end); ++n)
        descents |= keys[n + 1] < keys[n] ? -1 : 0;
    }
    if (descents != 0) in_order.store(false, std::memory_order_relaxed);
  });
  return in_order;
}

}  // namespace

void sort_integers(const kernels::Quicksort& quicksort, std::byte* keys, int64_t count, KeyBounds bounds,
                   Team team, RangeFinisher finish) {
  constexpr int64_t kMinChecked = 512;
  if (bounds.low == bounds.high ||
      (count >= kMinChecked &&
       (quicksort.width == 4 ? are_in_order(kernels::as<int32_t>(keys), count, team)
                             : are_in_order(kernels::as<int64_t>(keys), count, team))))
    return team.for_each_share(count,
                               [&](int64_t begin, int64_t end, int64_t /*member*/) { finish(begin, end); });
  if (team.size() > 1) return sort_in_rounds(quicksort, keys, count, bounds, team, finish);
  quicksort.sort(keys, count, bounds);
  finish(0, count);
}

}  // namespace tadpole::cpu
