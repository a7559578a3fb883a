#include "helpers/kernels/podium.h"

#include "helpers/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/podium.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Key>
using EntryOf = hwy::SignedFromSize<Podium::entry_width(sizeof(Key))>;

/// One vector of rows, and the keys offered to it.
template <typename Key>
struct Column {
  using Entry = EntryOf<Key>;
  using Tag = hn::ScalableTag<Entry>;

  HWY_INLINE hn::Vec<Tag> offered(int64_t n) const {
    const auto narrow = hn::LoadU(hn::Rebind<Key, Tag>(), offers + n * offer_pitch);
    if constexpr (sizeof(Key) == sizeof(Entry)) {
      return narrow;
    } else {
      return hn::PromoteTo(Tag(), narrow);
    }
  }

  Column part(int64_t start, int64_t most) const {
    return {keys,
            positions,
            pitch,
            offers + start * offer_pitch,
            offer_pitch,
            first + start,
            std::min(most, count - start)};
  }

  Entry* keys;
  Entry* positions;
  int64_t pitch;
  const Key* offers;
  int64_t offer_pitch;
  int64_t first;
  int64_t count;
};

/// One step of an insertion, from the last place up: a place that the newcomer beats takes the one above it
/// if that is beaten too, and otherwise the newcomer.
template <class V, class M>
HWY_INLINE void shift_place(V& key, V& position, M beaten, V key_above, V position_above, M above_beaten,
                            V new_key, V new_position) {
  key = hn::Max(key, hn::Min(key_above, new_key));
  position = hn::IfThenElse(beaten, hn::IfThenElse(above_beaten, position_above, new_position), position);
}

/// Without branches, for when most keys find a place in some lane.
template <int Places, typename Key>
void insert_in_registers(Column<Key> column) {
  const typename Column<Key>::Tag d;
  hn::Vec<decltype(d)> keys[Places];
  hn::Vec<decltype(d)> positions[Places];
#pragma GCC unroll 8
  for (int place = 0; place < Places; ++place) {
    keys[place] = hn::Load(d, column.keys + place * column.pitch);
    positions[place] = hn::Load(d, column.positions + place * column.pitch);
  }
  for (int64_t n = 0; n < column.count; ++n) {
    const auto key = column.offered(n);
    const auto position = hn::Set(d, static_cast<EntryOf<Key>>(column.first + n));
    auto beaten = hn::Gt(key, keys[Places - 1]);
#pragma GCC unroll 8
    for (int place = Places - 1; place > 0; --place) {
      const auto above_beaten = hn::Gt(key, keys[place - 1]);
      shift_place(keys[place], positions[place], beaten, keys[place - 1], positions[place - 1], above_beaten,
                  key, position);
      beaten = above_beaten;
    }
    keys[0] = hn::Max(keys[0], key);
    positions[0] = hn::IfThenElse(beaten, position, positions[0]);
  }
#pragma GCC unroll 8
  for (int place = 0; place < Places; ++place) {
    hn::Store(keys[place], d, column.keys + place * column.pitch);
    hn::Store(positions[place], d, column.positions + place * column.pitch);
  }
}

/// Passes over a key that finds no place in any lane. Takes up to 64 positions.
template <typename Key>
void insert_in_memory(Column<Key> column, int64_t places) {
  const typename Column<Key>::Tag d;
  const auto last_keys = hn::Load(d, column.keys + (places - 1) * column.pitch);
  uint64_t contenders = 0;
  for (int64_t n = column.count - 1; n >= 0; --n) {
    contenders = 2 * contenders + (hn::AllFalse(d, hn::Gt(column.offered(n), last_keys)) ? 0 : 1);
  }
  for (; contenders != 0; contenders &= contenders - 1) {
    const int64_t n = lowest_one(contenders);
    int64_t at = std::min(places - 1, column.first + n) * column.pitch;  // later places are still empty
    const auto new_key = column.offered(n);
    auto key = hn::Load(d, column.keys + at);
    auto beaten = hn::Gt(new_key, key);
    const auto new_position = hn::Set(d, static_cast<EntryOf<Key>>(column.first + n));
    auto position = hn::Load(d, column.positions + at);
    for (; at > 0; at -= column.pitch) {
      const auto key_above = hn::Load(d, column.keys + at - column.pitch);
      const auto position_above = hn::Load(d, column.positions + at - column.pitch);
      const auto above_beaten = hn::Gt(new_key, key_above);
      shift_place(key, position, beaten, key_above, position_above, above_beaten, new_key, new_position);
      hn::Store(key, d, column.keys + at);
      hn::Store(position, d, column.positions + at);
      key = key_above;
      position = position_above;
      beaten = above_beaten;
    }
    hn::Store(hn::Max(key, new_key), d, column.keys);
    hn::Store(hn::IfThenElse(beaten, new_position, position), d, column.positions);
  }
}

template <typename Key>
void offer(const Podium& podium, const std::byte* keys, int64_t first, int64_t count) {
  using Entry = EntryOf<Key>;
  const bool most_are_placed = podium.places <= 2 || first < 4 * podium.places * kLanes<Entry>;
  for (int64_t row = 0; row < podium.rows; row += kLanes<Entry>) {
    const Column<Key> column{as<Entry>(podium.keys) + row,
                             as<Entry>(podium.positions) + row,
                             podium.pitch,
                             as<Key>(keys) + row,
                             podium.rows,
                             first,
                             count};
    switch (most_are_placed ? podium.places : 0) {
      case 1:
        insert_in_registers<1>(column);
        break;
      case 2:
        insert_in_registers<2>(column);
        break;
      case 4:
        insert_in_registers<4>(column);
        break;
      case 8:
        insert_in_registers<8>(column);
        break;
      default:
        for (int64_t done = 0; done < count; done += 64)
          insert_in_memory(column.part(done, 64), podium.places);
    }
  }
}

template <typename Entry>
void clear(const Podium& podium) {
  const hn::ScalableTag<Entry> d;
  for (int64_t i = 0; i < podium.places * podium.pitch; i += kLanes<Entry>) {
    hn::Store(hn::Set(d, hwy::LimitsMin<Entry>()), d, as<Entry>(podium.keys) + i);
    hn::Store(hn::Zero(d), d, as<Entry>(podium.positions) + i);
  }
}

/// The lowest key cannot beat an empty place. If a place is left, every other key has one, so it belongs to
/// the first position that has none.
template <typename Entry>
void fill_empty_places(const Entry* keys, Entry* positions, int64_t pitch, int64_t k) {
  const hn::ScalableTag<Entry> d;
  for (int64_t place = 0; place < k; ++place) {
    const auto is_empty = hn::Eq(hn::Load(d, keys + place * pitch), hn::Set(d, hwy::LimitsMin<Entry>()));
    if (hn::AllFalse(d, is_empty)) continue;
    auto first_free = hn::Zero(d);
    for (int64_t position = place; position >= 0; --position) {
      const auto candidate = hn::Set(d, static_cast<Entry>(position));
      auto taken = hn::FirstN(d, 0);
      for (int64_t above = 0; above < place; ++above) {
        taken = hn::Or(taken, hn::Eq(hn::Load(d, positions + above * pitch), candidate));
      }
      first_free = hn::IfThenElse(taken, first_free, candidate);
    }
    Entry* line = positions + place * pitch;
    hn::Store(hn::IfThenElse(is_empty, first_free, hn::Load(d, line)), d, line);
  }
}

template <typename Entry>
void sort_positions(Entry* positions, int64_t pitch, int64_t k) {
  const hn::ScalableTag<Entry> d;
  for (int64_t place = 1; place < k; ++place) {
    auto rising = hn::Load(d, positions + place * pitch);
    for (int64_t at = place * pitch; at > 0; at -= pitch) {
      const auto above = hn::Load(d, positions + at - pitch);
      hn::Store(hn::Max(above, rising), d, positions + at);
      rising = hn::Min(above, rising);
    }
    hn::Store(rising, d, positions);
  }
}

template <typename Entry>
void finish(const Podium& podium, int64_t k, bool sorted) {
  for (int64_t row = 0; row < podium.rows; row += kLanes<Entry>) {
    fill_empty_places(as<Entry>(podium.keys) + row, as<Entry>(podium.positions) + row, podium.pitch, k);
    if (!sorted) sort_positions(as<Entry>(podium.positions) + row, podium.pitch, k);
  }
}

PodiumKernels pick_podium_kernels(int64_t key_width) {
  return pick_by_width(key_width, []<typename Bits>(Bits) -> PodiumKernels {
    using Key = std::make_signed_t<Bits>;
    return {clear<EntryOf<Key>>, offer<Key>, finish<EntryOf<Key>>, kLanes<EntryOf<Key>>};
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_podium_kernels);

PodiumKernels podium_kernels(int64_t key_width) {
  return TADPOLE_DISPATCH(pick_podium_kernels)(key_width);
}

}  // namespace tadpole::kernels
#endif
