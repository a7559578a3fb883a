#include "helpers/cpu/order/sorting_network.h"

#include <bit>

#include "array/shape_math.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/order/sorting_network.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/order/extremes-inl.h"
#include "helpers/cpu/sort/bitonic_network-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// Sorting networks take this many vectors at a time.
constexpr int64_t kRun = 8;

template <class V>
HWY_INLINE void sort_run(V* run) {
  static constexpr BatcherNetwork<kRun> kNetwork;
#pragma GCC unroll 19
  for (int n = 0; n < kNetwork.size; ++n) order_vectors(run[kNetwork.pairs[n][0]], run[kNetwork.pairs[n][1]]);
}

/// For a run that rises and then falls, or the reverse.
template <class V>
HWY_INLINE void sort_bitonic_run(V* run) {
#pragma GCC unroll 3
  for (int gap = kRun / 2; gap > 0; gap /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kRun; ++i) {
      if ((i & gap) == 0) order_vectors(run[i], run[i + gap]);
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
#pragma GCC unroll 2
    for (int64_t n = length % 2; n < length; n += 2) {
      auto low = hn::LoadU(d, keys + n * pitch);
      auto high = hn::LoadU(d, keys + (n + 1) * pitch);
      used_bits = hn::Or3(used_bits, low, high);
      order_vectors(low, high);
      best_ = hn::Max(best_, high);
      worst = hn::Min(worst, low);
    }
    const auto half_ranges =
        hn::ShiftRight<1>(hn::BitCast(hn::RebindToUnsigned<Tag>(), hn::Sub(best_, worst)));
    const int spare_bits =
        std::countl_zero(static_cast<Bits>(largest_lane(d, hn::BitCast(d, half_ranges)))) - 1;
    position_bits_ = static_cast<int>(std::bit_width(static_cast<Bits>(length - 1)));
    lift_ = std::min(spare_bits, position_bits_);
    position_mask_ = hn::Set(d, (Entry{1} << position_bits_) - 1);
    is_exact_ = hn::AllTrue(d, hn::Eq(lost_bits(used_bits), hn::Zero(d)));
  }

  /// The top bit is set, so that signed order is the order of the unsigned distances.
  static HWY_INLINE Vector first_stamp() {
    return hn::Set(Tag(), hwy::LimitsMin<Entry>());
  }

  /// `stamp` is first_stamp() plus the position.
  HWY_INLINE Vector of(Vector key, Vector stamp) const {
    return hn::Xor(hn::AndNot(position_mask_, hn::ShiftLeftSame(hn::Sub(best_, key), lift_)), stamp);
  }

  /// A ticket that orders exactly the keys which are too close to the ticket `edge`. Better keys come before
  /// those, and worse ones after.
  HWY_INLINE Vector near(Vector edge, Vector key, Vector stamp) const {
    const Tag d;
    const auto ticket = of(key, stamp);
    const auto rank = hn::Add(lost_bits(hn::Sub(best_, key)), hn::Set(d, 1));
    const auto fine = hn::IfThenElseZero(too_close(ticket, edge), hn::ShiftLeftSame(rank, position_bits_));
    return hn::IfThenElse(hn::Gt(ticket, hn::Or(edge, position_mask_)), hn::Set(d, hwy::LimitsMax<Entry>()),
                          hn::Xor(fine, stamp));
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
  HWY_INLINE Vector lost_bits(Vector distance) const {
    return hn::And(distance, hn::ShiftRightSame(position_mask_, lift_));
  }

  Vector best_;
  Vector position_mask_;
  int position_bits_;
  int lift_;
  bool is_exact_;
};

/// One vector's share of the tables.
template <typename Entry>
struct LaneRows {
  Entry* positions;
  int64_t k;
  const Entry* keys;
  int64_t length;
  int64_t pitch;
};

/// Leaves the least tickets in order in whole runs of `best_tickets`, and the next one after them. Each run
/// of newcomers is sorted, and merged into one run of `best_tickets` after another.
template <bool IsOneRun, typename Entry, class V, typename TicketOf>
HWY_INLINE void keep_least_tickets(V* best_tickets, const LaneRows<Entry>& rows, const TicketOf& ticket_of) {
  const Entry* keys = rows.keys;
  const int64_t length = rows.length;
  const int64_t pitch = rows.pitch;
  const int64_t runs = IsOneRun ? 1 : ceil_div(rows.k, kRun);
  const hn::ScalableTag<Entry> d;
  const auto nothing = hn::Set(d, hwy::LimitsMax<Entry>());
  auto stamp = Tickets<Entry>::first_stamp();
  best_tickets[runs * kRun] = nothing;
  for (int64_t first = 0; first < length; first += kRun) {
    V run[kRun];
    const auto take = [&](int64_t count) HWY_ATTR {
#pragma GCC unroll 8
      for (int64_t i = 0; i < kRun; ++i, stamp = hn::Add(stamp, hn::Set(d, 1)))
        run[i] = i < count ? ticket_of(hn::LoadU(d, keys + (first + i) * pitch), stamp) : nothing;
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
        order_vectors(kept[i], run[i]);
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

/// Writes k vectors with the winners' whole keys, in the given lanes only.
template <typename Entry>
HWY_INLINE void look_up_winners(Entry* winner_keys, const LaneRows<Entry> rows, uint64_t lanes) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const int64_t lane = lowest_one(lanes);
    const Entry* keys = rows.keys + lane;
#pragma GCC unroll 4
    for (int64_t place = 0; place < rows.k; ++place)
      winner_keys[place * kLanes<Entry> + lane] =
          keys[rows.positions[place * rows.pitch + lane] * rows.pitch];
  }
}

/// The lanes where a loser has a larger key than some winner. An equal key has lost rightly, by its position.
template <typename Entry>
HWY_INLINE uint64_t lanes_with_wrong_loser(const Entry* winner_keys, const LaneRows<Entry> rows) {
  const hn::ScalableTag<Entry> d;
  auto least = hn::Set(d, hwy::LimitsMax<Entry>());
  for (int64_t place = 0; place < rows.k; ++place)
    least = hn::Min(least, hn::Load(d, winner_keys + place * kLanes<Entry>));
  const auto count_larger = [&](const Entry* keys, int64_t count, int64_t pitch) HWY_ATTR {
    auto tally = hn::Zero(d);
#pragma GCC unroll 4
    for (int64_t n = 0; n < count; ++n)
      tally = hn::Sub(tally, hn::VecFromMask(d, hn::Gt(hn::LoadU(d, keys + n * pitch), least)));
    return tally;
  };
  return bits_of(d, hn::Gt(count_larger(rows.keys, rows.length, rows.pitch),
                           count_larger(winner_keys, rows.k, kLanes<Entry>)));
}

/// An insertion sort in every lane, which is stable, and quick if few winners are out of place.
template <typename Entry>
HWY_INLINE void sort_winners(Entry* winner_keys, const LaneRows<Entry> rows) {
  const hn::ScalableTag<Entry> d;
  for (int64_t place = 1; place < rows.k; ++place) {
    auto key = hn::Load(d, winner_keys + place * kLanes<Entry>);
    auto position = hn::LoadU(d, rows.positions + place * rows.pitch);
    int64_t at = place;
    for (; at > 0; --at) {
      const auto key_above = hn::Load(d, winner_keys + (at - 1) * kLanes<Entry>);
      const auto rises = hn::Gt(key, key_above);
      if (hn::AllFalse(d, rises)) break;
      const auto position_above = hn::LoadU(d, rows.positions + (at - 1) * rows.pitch);
      hn::Store(hn::Min(key, key_above), d, winner_keys + at * kLanes<Entry>);
      hn::StoreU(hn::IfThenElse(rises, position_above, position), d, rows.positions + at * rows.pitch);
      key = hn::Max(key, key_above);
      position = hn::IfThenElse(rises, position, position_above);
    }
    hn::Store(key, d, winner_keys + at * kLanes<Entry>);
    hn::StoreU(position, d, rows.positions + at * rows.pitch);
  }
}

/// Puts right what the tickets' lost bits decided wrongly in some lanes. Tickets that are too close mostly
/// stand for equal keys, and then this only checks.
template <typename Entry, class V>
HWY_NOINLINE void settle_lanes(const LaneRows<Entry> rows, uint64_t lanes, const Tickets<Entry>& tickets,
                               const V* best_tickets) {
  const hn::ScalableTag<Entry> d;
  HWY_ALIGN Entry winner_keys[kMaxPlaces * kLanes<Entry>];
  for (int64_t place = 0; place < rows.k; ++place)
    hn::Store(hn::Zero(d), d, winner_keys + place * kLanes<Entry>);
  look_up_winners(winner_keys, rows, lanes);
  const V edge = best_tickets[rows.k - 1];
  const uint64_t contested = bits_of(d, tickets.too_close(edge, best_tickets[rows.k]));
  const uint64_t wrong = contested == 0 ? 0 : contested & lanes_with_wrong_loser(winner_keys, rows);
  if (wrong != 0) {
    V second_round[kMaxPlaces + 1];
    keep_least_tickets<false>(second_round, rows,
                              [&](V key, V stamp) HWY_ATTR { return tickets.near(edge, key, stamp); });
    for (int64_t place = 0; place < rows.k; ++place) {
      const V first = best_tickets[place];
      hn::StoreU(tickets.position(hn::IfThenElse(tickets.too_close(first, edge), second_round[place], first)),
                 d, rows.positions + place * rows.pitch);
    }
    look_up_winners(winner_keys, rows, lanes);
  }
  sort_winners(winner_keys, rows);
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
  using Vector = hn::Vec<decltype(d)>;
  Vector best_tickets[kMaxPlaces + 1];
  for (int64_t next_row = 0; next_row < shape.rows; next_row += kLanes<Entry>) {
    const int64_t row = std::min(next_row, shape.rows - kLanes<Entry>);
    const Entry* keys = as<Entry>(key_table) + row;
    Entry* positions = as<Entry>(position_table) + row;
    if (k == 1) {
      find_first_best(positions, keys, length, shape.pitch);
      continue;
    }
    const Tickets<Entry> tickets(keys, length, shape.pitch);
    const LaneRows<Entry> rows{positions, k, keys, length, shape.pitch};
    const auto ticket_of = [tickets](Vector key, Vector stamp) HWY_ATTR { return tickets.of(key, stamp); };
    if (k <= kRun) {
      // An array of its own can stay in registers.
      Vector few[kRun + 1];
#pragma GCC unroll 9
      for (Vector& ticket : few) ticket = hn::Zero(d);
      keep_least_tickets<true>(few, rows, ticket_of);
#pragma GCC unroll 9
      for (int64_t place = 0; place <= kRun; ++place) best_tickets[place] = few[place];
    } else {
      keep_least_tickets<false>(best_tickets, rows, ticket_of);
    }
    auto in_doubt = hn::FirstN(d, 0);
    for (int64_t place = 0; place < k; ++place) {
      hn::StoreU(tickets.position(best_tickets[place]), d, positions + place * shape.pitch);
      in_doubt = hn::Or(in_doubt, tickets.too_close(best_tickets[place], best_tickets[place + 1]));
    }
    if (!tickets.is_exact() && !hn::AllFalse(d, in_doubt))
      settle_lanes(rows, bits_of(d, in_doubt), tickets, best_tickets);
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
        order_vectors(rising, above);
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
