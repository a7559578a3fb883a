#include "helpers/cpu/order/lane_keys.h"

#include <cstdlib>

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/order/lane_keys.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/order/key_function-inl.h"
#include "helpers/cpu/simd/transposed_copy-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Key>
using EntryOf = hwy::SignedFromSize<entry_width(sizeof(Key))>;

/// Lines are read this many at a time: far apart, more would compete for one set of the cache.
int64_t lines_at_a_time(const Lines& lines) {
  return std::abs(lines.step) >= 1024 ? 4 : std::abs(lines.step) >= 256 ? 8 : 64;
}

/// As many keys as a vector has entries.
template <typename Key>
using KeyTag = hn::Rebind<Key, hn::ScalableTag<EntryOf<Key>>>;

template <typename Key>
HWY_INLINE auto widened(hn::Vec<KeyTag<Key>> keys) {
  if constexpr (sizeof(Key) == sizeof(EntryOf<Key>)) {
    return keys;
  } else {
    return hn::PromoteTo(hn::ScalableTag<EntryOf<Key>>(), keys);
  }
}

/// Gives a vector of entries from an address, and prefetches `ahead` bytes further on.
template <typename Key, bool IsFloat>
HWY_INLINE auto entry_reader(const KeyRule& rule, int64_t ahead) {
  return [key_of = key_function<IsFloat>(KeyTag<Key>(), rule), ahead](const std::byte* from) HWY_ATTR {
    prefetch(reinterpret_cast<uintptr_t>(from) + static_cast<uintptr_t>(ahead));
    return widened<Key>(key_of(hn::LoadU(KeyTag<Key>(), as<Key>(from))));
  };
}

template <typename Key, bool IsFloat>
void make(std::byte* keys, TableShape shape, Lines lines, const KeyRule& rule) {
  using Entry = EntryOf<Key>;
  const hn::ScalableTag<Entry> d;
  const int64_t depth = lines_at_a_time(lines);
  const auto read = entry_reader<Key, IsFloat>(rule, lines.is_cached ? 0 : depth * lines.step);
  for (int64_t line = 0; line < lines.count; line += depth) {
    const int64_t count = std::min(depth, lines.count - line);
    for (int64_t next_row = 0; next_row < shape.rows; next_row += kLanes<Entry>) {
      const int64_t row = std::min(next_row, shape.rows - kLanes<Entry>);
      const std::byte* from = lines.data + line * lines.step + row * int64_t{sizeof(Key)};
      Entry* to = as<Entry>(keys) + line * shape.pitch + row;
      for (int64_t n = 0; n < count; ++n) hn::StoreU(read(from + n * lines.step), d, to + n * shape.pitch);
    }
  }
}

/// `Side` elements from every Side-th row.
template <int64_t Side, class D>
HWY_INLINE hn::Vec<D> load_from_rows(D d, const std::byte* from, [[maybe_unused]] int64_t row_step) {
  if constexpr (kLanesOf<D> == Side) {
    return hn::LoadU(d, as<hn::TFromD<D>>(from));
  } else {
#if TADPOLE_HAS_VECTORS
    const hn::Half<D> half;
    return hn::Combine(d, load_from_rows<Side>(half, from + kLanesOf<D> / 2 * row_step, row_step),
                       load_from_rows<Side>(half, from, row_step));
#endif
  }
}

/// The loads put each row in the right 16-byte block, so only the cheap shuffles within blocks are left.
template <typename Key, bool IsFloat>
void make_turned(std::byte* keys, TableShape shape, Plane rows, int64_t length, const KeyRule& rule) {
  using Entry = EntryOf<Key>;
  const hn::ScalableTag<Entry> d;
  constexpr int64_t kSide = std::min<int64_t>(kLanes<Entry>, 16 / sizeof(Entry));
  const auto key_of = key_function<IsFloat>(KeyTag<Key>(), rule);
  for (int64_t next_row = 0; next_row < shape.rows; next_row += kLanes<Entry>) {
    const int64_t row = std::min(next_row, shape.rows - kLanes<Entry>);
    auto ahead =
        reinterpret_cast<uintptr_t>(rows.at(row, 0)) + static_cast<uintptr_t>(shape.rows * rows.row_step);
    for (int64_t next = 0; next < length; next += kSide) {
      const int64_t first = std::min(next, length - kSide);
      // If the rows are packed, this fetches the next batch in order.
      for (int64_t line = 0; line < kSide * kLanes<Entry> * int64_t{sizeof(Key)}; line += 64)
        prefetch(ahead + static_cast<uintptr_t>(line));
      ahead += kSide * kLanes<Entry> * sizeof(Key);
      hn::Vec<decltype(d)> square[kSide];
#pragma GCC unroll 4
      for (int64_t i = 0; i < kSide; ++i)
        square[i] = widened<Key>(
            key_of(load_from_rows<kSide>(KeyTag<Key>(), rows.at(row + i, first), rows.row_step)));
#if TADPOLE_HAS_VECTORS
      transpose_squares<kSide>(d, square);
#endif
#pragma GCC unroll 4
      for (int64_t i = 0; i < kSide; ++i)
        hn::StoreU(square[i], d, as<Entry>(keys) + (first + i) * shape.pitch + row);
    }
  }
}

template <typename Key, bool IsFloat>
void lead(const Leaders& group, bool begins, int64_t rows, Lines lines, int64_t first, const KeyRule& rule) {
  using Entry = EntryOf<Key>;
  const hn::ScalableTag<Entry> d;
  struct Standing {
    hn::Vec<decltype(d)> key;
    hn::Vec<decltype(d)> position;
    hn::Vec<decltype(d)> runner_up;
  };
  Entry* keys = as<Entry>(group.keys);
  Entry* positions = as<Entry>(group.positions);
  Entry* runners_up = as<Entry>(group.runners_up);
  const int64_t depth = lines_at_a_time(lines);
  const auto read = entry_reader<Key, IsFloat>(rule, lines.is_cached ? 0 : depth * lines.step);
  const auto lowest = hn::Set(d, hwy::LimitsMin<Entry>());
  for (int64_t line = 0; line < lines.count; line += depth, begins = false) {
    const int64_t count = std::min(depth, lines.count - line);
    const auto first_position = hn::Set(d, static_cast<Entry>(first + line));
    const auto advance = [&](int64_t row) HWY_ATTR {
      Standing now{lowest, first_position, lowest};
      if (!begins)
        now = {hn::LoadU(d, keys + row), hn::LoadU(d, positions + row), hn::LoadU(d, runners_up + row)};
      const std::byte* from = lines.data + line * lines.step + row * int64_t{sizeof(Key)};
      auto position = first_position;
      const auto take = [&](int64_t n) HWY_ATTR {
        const auto key = read(from + n * lines.step);
        now.position = hn::IfThenElse(hn::Gt(key, now.key), position, now.position);
        now.runner_up = hn::Max(now.runner_up, hn::Min(now.key, key));
        now.key = hn::Max(now.key, key);
        position = hn::Add(position, hn::Set(d, 1));
      };
      if (count == 4) {
#pragma GCC unroll 4
        for (int64_t n = 0; n < 4; ++n) take(n);
      } else {
        for (int64_t n = 0; n < count; ++n) take(n);
      }
      return now;
    };
    const auto store = [&](const Standing& now, int64_t row) HWY_ATTR {
      hn::StoreU(now.key, d, keys + row);
      hn::StoreU(now.position, d, positions + row);
      hn::StoreU(now.runner_up, d, runners_up + row);
    };
    // The last vector may overlap the one before, so it must not see that one's results.
    const int64_t last_row = rows - kLanes<Entry>;
    const Standing last = advance(last_row);
    for (int64_t row = 0; row < last_row; row += kLanes<Entry>) store(advance(row), row);
    store(last, last_row);
  }
}

LaneKeys pick_lane_keys(const KeyRule& rule) {
  return pick_by_rule(rule, []<typename Key, bool IsFloat>(Key, std::bool_constant<IsFloat>) -> LaneKeys {
    return {make<Key, IsFloat>, make_turned<Key, IsFloat>, lead<Key, IsFloat>};
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_lane_keys);

LaneKeys lane_keys(const KeyRule& rule) {
  return TADPOLE_DISPATCH(pick_lane_keys)(rule);
}

}  // namespace tadpole::kernels
#endif
