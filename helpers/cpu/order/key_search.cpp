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
    append_bits(list, bits, word, count - 1, base + begin);
  }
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

/// Bisects the range of the keys, so no order of the input is slower than another.
template <typename Key>
int64_t threshold(const std::byte* bytes, int64_t count, int64_t k, int64_t slack, int64_t floor) {
  const hn::ScalableTag<Key> d;
  const Key* keys = as<Key>(bytes);
  const int64_t tail = (count - 1) / kLanes<Key> * kLanes<Key>;
  auto lows = hn::IfThenElse(hn::FirstN(d, static_cast<size_t>(count - tail)), hn::LoadU(d, keys + tail),
                             hn::Set(d, keys[0]));
  auto highs = lows;
  for (int64_t i = 0; i < tail; i += kLanes<Key>) {
    lows = hn::Min(lows, hn::LoadU(d, keys + i));
    highs = hn::Max(highs, hn::LoadU(d, keys + i));
  }
  int64_t low = smallest_lane(d, lows);
  int64_t high = largest_lane(d, highs);
  int64_t reaching = count;
  if (floor > low) {
    low = floor;
    reaching = count_above(keys, count, floor - 1);
  }
  while (low < high && reaching > k + slack) {
    const int64_t middle = (low >> 1) + (high >> 1) + (low & high & 1);
    const int64_t above = count_above(keys, count, middle);
    const int64_t enough = -static_cast<int64_t>(above >= k);  // a mask, as a branch would be a coin toss
    low ^= (low ^ (middle + 1)) & enough;
    reaching ^= (reaching ^ above) & enough;
    high ^= (high ^ middle) & ~enough;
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
