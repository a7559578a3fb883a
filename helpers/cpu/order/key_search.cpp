#include "helpers/cpu/order/key_search.h"

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/order/key_search.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/order/collect-inl.h"
#include "helpers/cpu/order/extremes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Key>
int64_t collect(const std::byte* keys, int64_t begin, int64_t end, int64_t floor, int64_t base,
                Candidates& shared_list, int64_t limit) {
  const hn::ScalableTag<Key> d;
  const auto floors = hn::Set(d, static_cast<Key>(floor));
  Candidates list = shared_list;
  for (; begin < end && list.count < limit; begin += 64) {
    const Key* word = as<Key>(keys) + begin;
    const auto keys_at = [&](int64_t i) HWY_ATTR { return hn::LoadU(d, word + i); };
    const int64_t count = std::min<int64_t>(end - begin, 64);
    uint64_t bits = 0;
    if (count == 64) {
      bits = reaching_bits<64>(d, floors, keys_at);
    } else {
      for (int64_t i = 0; i < count; i += kLanes<Key>) bits |= bits_of(d, hn::Lt(keys_at(i), floors)) << i;
      bits = ~bits & ((uint64_t{1} << count) - 1);
    }
    append_indices(list, bits, base + begin);
  }
  for (int64_t n = shared_list.count; n < list.count; ++n)
    list.keys[n] = as<Key>(keys)[list.indices[n] - base];  // NOLINT(bugprone-signed-char-misuse)
  shared_list.count = list.count;
  return std::min(begin, end);
}

template <typename Key>
void fold(std::byte* to, int64_t length, const std::byte* from, int64_t count) {
  const hn::ScalableTag<Key> d;
  std::memcpy(to, from, static_cast<size_t>(length) * sizeof(Key));
  for (int64_t start = length; start < count; start += length) {
    const int64_t end = std::min(length, count - start);
    for (int64_t i = 0; i + kLanes<Key> <= end; i += kLanes<Key>) {
      hn::StoreU(hn::Max(hn::LoadU(d, as<Key>(to) + i), hn::LoadU(d, as<Key>(from) + start + i)), d,
                 as<Key>(to) + i);
    }
  }
}

template <typename Key>
HWY_INLINE int64_t count_above(const Key* keys, int64_t count, int64_t value) {
  const hn::ScalableTag<Key> d;
  const auto values = hn::Set(d, static_cast<Key>(value));
  size_t above = 0;
  int64_t i = 0;
  if constexpr (sizeof(Key) >= 4) {
    // Tallying in the lanes is cheaper than counting each mask.
    constexpr int64_t kRun = 32 * kLanes<Key>;
    for (; i + kRun < count; i += kRun) {
      auto tallies = hn::Zero(d);
#pragma GCC unroll 32
      for (int64_t n = 0; n < kRun; n += kLanes<Key>)
        tallies = hn::Sub(tallies, hn::VecFromMask(d, hn::Gt(hn::LoadU(d, keys + i + n), values)));
      above += static_cast<size_t>(hn::GetLane(hn::SumOfLanes(d, tallies)));
    }
  }
#pragma GCC unroll 4
  for (; i + kLanes<Key> < count; i += kLanes<Key>)
    above += hn::CountTrue(d, hn::Gt(hn::LoadU(d, keys + i), values));
  const auto valid = hn::FirstN(d, static_cast<size_t>(count - i));
  return static_cast<int64_t>(above +
                              hn::CountTrue(d, hn::And(valid, hn::Gt(hn::LoadU(d, keys + i), values))));
}

/// Moves each bound inwards to the nearest key. Some key must lie between them.
template <typename Key>
HWY_INLINE void tighten(const Key* keys, int64_t count, int64_t& low, int64_t& high) {
  const hn::ScalableTag<Key> d;
  const auto old_lows = hn::Set(d, static_cast<Key>(low));
  const auto old_highs = hn::Set(d, static_cast<Key>(high));
  auto lows = old_highs;
  auto highs = old_lows;
  const auto take = [&](hn::Vec<decltype(d)> next) HWY_ATTR {
    lows = hn::IfThenElse(hn::Lt(next, old_lows), lows, hn::Min(lows, next));
    highs = hn::IfThenElse(hn::Gt(next, old_highs), highs, hn::Max(highs, next));
  };
  int64_t i = 0;
  for (; i + kLanes<Key> < count; i += kLanes<Key>) take(hn::LoadU(d, keys + i));
  take(hn::IfThenElse(hn::FirstN(d, static_cast<size_t>(count - i)), hn::LoadU(d, keys + i),
                      hn::Set(d, keys[0])));
  low = smallest_lane(d, lows);
  high = largest_lane(d, highs);
}

/// Bisects the range of the keys, so no order of the input is slower than another. Where steps rule out no
/// key, as around a tie, the bounds skip the gap.
template <typename Key>
int64_t threshold(const std::byte* bytes, int64_t count, int64_t k, int64_t slack, int64_t floor) {
  constexpr int64_t kMaxIdleSteps = 2;
  const Key* keys = as<Key>(bytes);
  int64_t low = hwy::LimitsMin<Key>();
  int64_t high = hwy::LimitsMax<Key>();
  tighten(keys, count, low, high);
  int64_t reaching = count;
  if (floor > low) {
    low = floor;
    reaching = count_above(keys, count, floor - 1);
  }
  int64_t beyond = 0;
  for (int64_t idle_steps = 0; low < high && reaching > k + slack;) {
    const int64_t middle = (low >> 1) + (high >> 1) + (low & high & 1);
    const int64_t above = count_above(keys, count, middle);
    idle_steps =
        (idle_steps + 1) * (static_cast<int64_t>(above == reaching) | static_cast<int64_t>(above == beyond));
    const int64_t enough = -static_cast<int64_t>(above >= k);  // a mask, as a branch would be a coin toss
    low ^= (low ^ (middle + 1)) & enough;
    reaching ^= (reaching ^ above) & enough;
    high ^= (high ^ middle) & ~enough;
    beyond ^= (beyond ^ above) & ~enough;
    if (idle_steps == kMaxIdleSteps) {
      tighten(keys, count, low, high);
      idle_steps = 0;
    }
  }
  return low;
}

KeySearch pick_key_search(int64_t width) {
  return pick_by_width(width, []<typename Bits>(Bits) -> KeySearch {
    using Key = std::make_signed_t<Bits>;
    return {collect<Key>, fold<Key>, threshold<Key>};
  });
}

template <typename Key>
bool mask_keys(std::byte* keys, const uint64_t* mask, int64_t count, int64_t floor) {
  const hn::ScalableTag<Key> d;
  const auto lowest = hn::Set(d, hwy::LimitsMin<Key>());
  auto best = lowest;
  for (int64_t i = 0; i < count; i += kLanes<Key>) {
    const uint64_t bits = mask[i >> 6] >> (i & 63) & ((uint64_t{1} << kLanes<Key>)-1);
    const auto masked = hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)),
                                       hn::LoadU(d, as<Key>(keys) + i), lowest);
    hn::StoreU(masked, d, as<Key>(keys) + i);
    best = hn::Max(best, masked);
  }
  return largest_lane(d, best) >= floor;
}

MaskKeys pick_mask_keys(int64_t width) {
  return width == 8 ? mask_keys<int64_t> : mask_keys<int32_t>;
}

void sort_by_counting_here(const Candidates& list, const Candidates& sorted) {
  const hn::ScalableTag<int64_t> d;
  constexpr int64_t kStep = kLanes<int64_t>;
  const auto [keys, indices, count] = list;
  int64_t places[kMaxCounted + kStep];
  for (int64_t first = 0; first < count; first += kStep) {
    const auto own = hn::LoadU(d, keys + first);
    const auto positions = hn::Iota(d, first);
    // From its position, a key moves up past each smaller one before it, and down past each larger one after.
    auto place = positions;
    const auto smaller = [&](int64_t other) HWY_ATTR {
      return hn::VecFromMask(d, hn::Lt(hn::Set(d, list.keys[other]), own));
    };
    const auto larger = [&](int64_t other) HWY_ATTR {
      return hn::VecFromMask(d, hn::Gt(hn::Set(d, list.keys[other]), own));
    };
    int64_t other = 0;
    for (; other < first; ++other) place = hn::Add(place, smaller(other));
    for (; other < std::min(first + kStep, count); ++other) {
      const auto is_before = hn::Lt(hn::Set(d, other), positions);
      place = hn::IfThenElse(is_before, hn::Add(place, smaller(other)), hn::Sub(place, larger(other)));
    }
    for (; other < count; ++other) place = hn::Sub(place, larger(other));
    hn::StoreU(place, d, places + first);
  }
  for (int64_t n = 0; n < count; ++n) {
    sorted.keys[places[n]] = keys[n];
    sorted.indices[places[n]] = indices[n];
  }
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_key_search);
HWY_EXPORT(pick_mask_keys);
HWY_EXPORT(sort_by_counting_here);

KeySearch key_search(int64_t width) {
  return TADPOLE_DISPATCH(pick_key_search)(width);
}

MaskKeys mask_keys_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_mask_keys)(width);
}

void sort_by_counting(const Candidates& list, const Candidates& sorted) {
  TADPOLE_DISPATCH(sort_by_counting_here)(list, sorted);
}

}  // namespace tadpole::kernels
#endif
