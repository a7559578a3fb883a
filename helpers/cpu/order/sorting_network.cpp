#include "helpers/cpu/order/sorting_network.h"

#include <bit>

#include "helpers/cpu/order/shortlist.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/order/sorting_network.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/order/extremes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Sorting networks take this many vectors at a time.
constexpr int64_t kRun = 8;

template <class V>
HWY_INLINE void order(V& low, V& high) {
  const V smaller = hn::Min(low, high);
  high = hn::Max(low, high);
  low = smaller;
}

/// Batcher's odd-even merge sort.
template <class V>
HWY_INLINE void sort_run(V* run) {
  constexpr int kPairs[19][2] = {{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6},
                                 {5, 7}, {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                                 {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
#pragma GCC unroll 19
  for (const auto& pair : kPairs) order(run[pair[0]], run[pair[1]]);
}

/// For a run that rises and then falls, or the reverse.
template <class V>
HWY_INLINE void sort_bitonic_run(V* run) {
#pragma GCC unroll 3
  for (int gap = kRun / 2; gap > 0; gap /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kRun; ++i) {
      if ((i & gap) == 0) order(run[i], run[i + gap]);
    }
  }
}

/// A ticket is a key's distance from its row's best, with the position in its low bits: the least ticket
/// wins, and a network needs only Min and Max. If both do not fit, the distance loses its lowest bits.
template <typename Entry>
class Tickets {
 public:
  using Tag = hn::ScalableTag<Entry>;
  using Vector = hn::Vec<Tag>;
  using Bits = std::make_unsigned_t<Entry>;

  HWY_INLINE Tickets(const Entry* keys, int64_t length, int64_t pitch) : best_(hn::LoadU(Tag(), keys)) {
    const Tag d;
    auto worst = best_;
    auto used_bits = best_;
#pragma GCC unroll 4
    for (int64_t n = 1; n < length; ++n) {
      const auto key = hn::LoadU(d, keys + n * pitch);
      best_ = hn::Max(best_, key);
      worst = hn::Min(worst, key);
      used_bits = hn::Or(used_bits, key);
    }
    const auto half_ranges =
        hn::ShiftRight<1>(hn::BitCast(hn::RebindToUnsigned<Tag>(), hn::Sub(best_, worst)));
    const int spare_bits =
        std::countl_zero(static_cast<Bits>(largest_lane(d, hn::BitCast(d, half_ranges)))) - 1;
    const auto position_bits = static_cast<int>(std::bit_width(static_cast<Bits>(length - 1)));
    lift_ = std::min(spare_bits, position_bits);
    position_mask_ = hn::Set(d, (Entry{1} << position_bits) - 1);
    const auto lost_bits = hn::And(used_bits, hn::ShiftRightSame(position_mask_, lift_));
    is_exact_ = hn::AllTrue(d, hn::Eq(lost_bits, hn::Zero(d)));
  }

  /// The top bit is set, so that signed order is the order of the unsigned distances.
  static HWY_INLINE Vector first_stamp() {
    return hn::Set(Tag(), hwy::LimitsMin<Entry>());
  }

  /// `stamp` is first_stamp() plus the position.
  HWY_INLINE Vector of(Vector key, Vector stamp) const {
    return hn::Xor(hn::AndNot(position_mask_, hn::ShiftLeftSame(hn::Sub(best_, key), lift_)), stamp);
  }

  HWY_INLINE Vector position(Vector ticket) const {
    return hn::And(ticket, position_mask_);
  }

  /// Where lost bits may have decided the order.
  HWY_INLINE hn::Mask<Tag> too_close(Vector a, Vector b) const {
    return hn::Eq(hn::Or(a, position_mask_), hn::Or(b, position_mask_));
  }

  bool is_exact() const {
    return is_exact_;
  }

 private:
  Vector best_;
  Vector position_mask_;
  int lift_;
  bool is_exact_;
};

/// Leaves the least tickets in order in `runs` runs of `best_tickets`, and the next one after them. Each run
/// of newcomers is sorted, and merged into one run of `best_tickets` after another.
template <typename Entry, class V>
HWY_INLINE void keep_least_tickets(V* best_tickets, int64_t runs, const Tickets<Entry>& tickets,
                                   const Entry* keys, int64_t length, int64_t pitch) {
  const hn::ScalableTag<Entry> d;
  const auto nothing = hn::Set(d, hwy::LimitsMax<Entry>());
  auto stamp = tickets.first_stamp();
  best_tickets[runs * kRun] = nothing;
  for (int64_t first = 0; first < length; first += kRun) {
    V run[kRun];
    const auto take = [&](int64_t count) HWY_ATTR {
#pragma GCC unroll 8
      for (int64_t i = 0; i < kRun; ++i, stamp = hn::Add(stamp, hn::Set(d, 1)))
        run[i] = i < count ? tickets.of(hn::LoadU(d, keys + (first + i) * pitch), stamp) : nothing;
    };
    first + kRun <= length ? take(kRun) : take(length - first);
    sort_run(run);
    for (int64_t place = 0;; place += kRun) {
      V* held = best_tickets + place;
      if (place == first) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < kRun; ++i) held[i] = run[i];
        break;
      }
      V kept[kRun];
#pragma GCC unroll 8
      for (int64_t i = 0; i < kRun; ++i) {
        kept[i] = held[kRun - 1 - i];
        order(kept[i], run[i]);
      }
      sort_bitonic_run(kept);
#pragma GCC unroll 8
      for (int64_t i = 0; i < kRun; ++i) held[i] = kept[i];
      if (place + kRun == runs * kRun) {
#pragma GCC unroll 8
        for (int64_t i = 1; i < kRun; ++i) run[0] = hn::Min(run[0], run[i]);
        held[kRun] = hn::Min(held[kRun], run[0]);
        break;
      }
      sort_bitonic_run(run);
    }
  }
}

/// Orders one row's winners by their whole keys. With `rescan`, a loser may deserve a place too.
template <typename Entry>
HWY_NOINLINE void settle_row(Entry* positions, int64_t k, const Entry* keys, int64_t length, int64_t pitch,
                             bool rescan) {
  Shortlist list(k);
  for (int64_t place = 0; place < k; ++place)
    list.offer({keys[positions[place * pitch] * pitch], positions[place * pitch]});
  // Tickets that were too close went by position, so such a loser comes after the last winner.
  const int64_t last_winner = positions[(k - 1) * pitch];
  for (int64_t n = last_winner + 1; rescan && n < length; ++n) {
    if (keys[n * pitch] <= list[k - 1].key) continue;
    bool has_won = false;
    for (int64_t place = 0; place < k; ++place) has_won |= positions[place * pitch] == n;
    if (!has_won) list.offer({keys[n * pitch], n});
  }
  for (int64_t place = 0; place < k; ++place)
    positions[place * pitch] = static_cast<Entry>(list[place].position);
}

template <typename Entry>
HWY_INLINE void find_first_best(Entry* positions, const Entry* keys, int64_t length, int64_t pitch) {
  const hn::ScalableTag<Entry> d;
  auto best = hn::LoadU(d, keys);
  auto best_position = hn::Zero(d);
  auto position = hn::Zero(d);
  for (int64_t n = 1; n < length; ++n) {
    const auto key = hn::LoadU(d, keys + n * pitch);
    position = hn::Add(position, hn::Set(d, 1));
    best_position = hn::IfThenElse(hn::Gt(key, best), position, best_position);
    best = hn::Max(best, key);
  }
  hn::StoreU(best_position, d, positions);
}

template <typename Entry>
void top_k(std::byte* position_table, int64_t k, const std::byte* key_table, int64_t length,
           TableShape shape) {
  const hn::ScalableTag<Entry> d;
  hn::Vec<decltype(d)> best_tickets[kMaxPlaces + 1];
  for (int64_t next_row = 0; next_row < shape.rows; next_row += kLanes<Entry>) {
    const int64_t row = std::min(next_row, shape.rows - kLanes<Entry>);
    const Entry* keys = as<Entry>(key_table) + row;
    Entry* positions = as<Entry>(position_table) + row;
    if (k == 1) {
      find_first_best(positions, keys, length, shape.pitch);
      continue;
    }
    const Tickets<Entry> tickets(keys, length, shape.pitch);
    keep_least_tickets(best_tickets, (k + kRun - 1) / kRun, tickets, keys, length, shape.pitch);
    auto in_doubt = hn::FirstN(d, 0);
    for (int64_t place = 0; place < k; ++place) {
      hn::StoreU(tickets.position(best_tickets[place]), d, positions + place * shape.pitch);
      in_doubt = hn::Or(in_doubt, tickets.too_close(best_tickets[place], best_tickets[place + 1]));
    }
    if (tickets.is_exact()) continue;
    const uint64_t rescans = bits_of(d, tickets.too_close(best_tickets[k - 1], best_tickets[k]));
    for (uint64_t lanes = bits_of(d, in_doubt); lanes != 0; lanes &= lanes - 1) {
      const int64_t lane = lowest_one(lanes);
      settle_row(positions + lane, k, keys + lane, length, shape.pitch, (rescans >> lane & 1) != 0);
    }
  }
}

template <typename Entry>
void sort_positions(std::byte* position_table, int64_t k, TableShape shape) {
  const hn::ScalableTag<Entry> d;
  for (int64_t row = 0; row < shape.rows; row += kLanes<Entry>) {
    Entry* positions = as<Entry>(position_table) + std::min(row, shape.rows - kLanes<Entry>);
    for (int64_t place = 1; place < k; ++place) {
      auto rising = hn::LoadU(d, positions + place * shape.pitch);
      for (int64_t at = place * shape.pitch; at > 0; at -= shape.pitch) {
        auto above = hn::LoadU(d, positions + at - shape.pitch);
        order(rising, above);
        hn::StoreU(above, d, positions + at);
      }
      hn::StoreU(rising, d, positions);
    }
  }
}

SortingNetworkKernels pick_sorting_network_kernels(int64_t key_width) {
  if (entry_width(key_width) == 8) return {top_k<int64_t>, sort_positions<int64_t>, kLanes<int64_t>};
  return {top_k<int32_t>, sort_positions<int32_t>, kLanes<int32_t>};
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_sorting_network_kernels);

SortingNetworkKernels sorting_network_kernels(int64_t key_width) {
  return TADPOLE_DISPATCH(pick_sorting_network_kernels)(key_width);
}

}  // namespace tadpole::kernels
#endif
