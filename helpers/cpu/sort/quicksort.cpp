#include "helpers/cpu/sort/quicksort.h"

#include <bit>
#include <numeric>

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/partition_table.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/sort/quicksort.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/sort/bitonic_network-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

/// The most keys that a network sorts.
template <typename Key>
constexpr int64_t kMaxLeaf = 16 * kLanes<Key>;

/// Sorts keys[begin, end), of `total`. No key before them is larger than any of them, and none after them
/// smaller, so a network may as well take in some neighbours.
template <typename Key>
void sort_leaf(Key* keys, int64_t total, int64_t begin, int64_t end) {
  static constexpr std::array kNetworks{sort_vectors<2, Key>, sort_vectors<4, Key>, sort_vectors<8, Key>,
                                        sort_vectors<16, Key>};
  const int64_t count = end - begin;
  if (count < 2) return;
  const auto size_class = std::bit_width(static_cast<uint64_t>(count - 1) / (2 * kLanes<Key>));
  const int64_t window = 2 * kLanes<Key> << size_class;
  if (total >= window) return kNetworks[size_class](keys + std::min(begin, total - window));
  const hn::ScalableTag<Key> d;
  HWY_ALIGN Key padded[kMaxLeaf<Key>];
  for (int64_t n = count & -kLanes<Key>; n < window; n += kLanes<Key>)
    hn::Store(hn::Set(d, hwy::LimitsMax<Key>()), d, padded + n);
  std::copy_n(keys + begin, count, padded);
  kNetworks[size_class](padded);
  std::copy_n(padded, count, keys + begin);
}

/// Puts the lanes of the mask first, in their order, and says how many they are.
template <class D>
HWY_INLINE int64_t move_to_front([[maybe_unused]] D d, [[maybe_unused]] hn::Vec<D>& v, hn::Mask<D> mask) {
#if TADPOLE_HAS_AVX512
  const uint64_t bits = bits_of(d, mask);
  if constexpr (kLanesOf<D> == 16) {
    // The merging forms, for the reason that compress_lanes gives.
    const hn::Vec<D> others{_mm512_mask_compress_epi32(v.raw, _knot_mask16(mask.raw), v.raw)};
    v = hn::Vec<D>{_mm512_mask_compress_epi32(hn::Reverse(d, others).raw, mask.raw, v.raw)};
  } else {
    v = hn::TableLookupLanes(v, hn::IndicesFromVec(d, load_widened(d, kPartitionTable[bits].data())));
  }
  return count_ones(bits);
#elif TADPOLE_HAS_VECTORS
  // A 64-bit lane moves as two of 32 bits.
  const hn::Repartition<int32_t, D> words;
  const uint64_t bits = bits_of(words, hn::MaskFromVec(hn::BitCast(words, hn::VecFromMask(d, mask))));
  const auto lanes = hn::IndicesFromVec(words, load_widened(words, kPartitionTable[bits].data()));
  v = hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(words, v), lanes));
  return count_ones(bits) >> (sizeof(hn::TFromD<D>) / 8);
#else
  return static_cast<int64_t>(hn::CountTrue(d, mask));
#endif
}

/// Each vector is stored twice, after the low keys and before the high ones. A block from each end is set
/// aside to make room for that, and the next block always comes from the end that has less.
template <typename Key>
HWY_NOINLINE int64_t partition_keys(Key* keys, int64_t count, Key pivot) {
  const hn::ScalableTag<Key> d;
  using Vector = hn::Vec<decltype(d)>;
  constexpr int64_t kStep = kLanes<Key>;
  constexpr int64_t kVectors = 8;
  constexpr int64_t kBlock = kVectors * kStep;
  constexpr int64_t kAheadBytes = 2048;
  if (count < 2 * kBlock)
    return std::partition(keys, keys + count, [=](Key key) { return key < pivot; }) - keys;

  const Vector pivots = hn::Set(d, pivot);
  Key* low_end = keys;
  Key* high_start = keys + count;
  const auto place = [&](Vector v, hn::Mask<decltype(d)> is_low) HWY_ATTR {
    const int64_t lows = move_to_front(d, v, is_low);
    hn::StoreU(v, d, low_end);
    hn::StoreU(v, d, high_start - kStep);
    low_end += lows;
    high_start += lows - kStep;
  };
  const auto place_all = [&](Vector v) HWY_ATTR { place(v, hn::Lt(v, pivots)); };

  Vector set_aside[2 * kVectors];
  const Key* left = keys + kBlock;
  const Key* right = keys + count - kBlock;
#pragma GCC unroll 8
  for (int64_t n = 0; n < kVectors; ++n) {
    set_aside[n] = hn::LoadU(d, keys + n * kStep);
    set_aside[kVectors + n] = hn::LoadU(d, right + n * kStep);
  }
  // The lanes past the odd keys come last among the low ones, where the next store overwrites them.
  const int64_t odd = count % kStep;
  const Vector first = hn::LoadU(d, left);
  place(first, hn::Or(hn::Lt(first, pivots), hn::Not(hn::FirstN(d, static_cast<size_t>(odd)))));
  low_end -= kStep - odd;
  for (left += odd; (right - left) % kBlock != 0; left += kStep) place_all(hn::LoadU(d, left));

  while (left != right) {
    const Key* next = left;
    int64_t ahead = kAheadBytes;
    if (left - low_end <= kBlock) {
      left += kBlock;
    } else {
      next = right -= kBlock;
      ahead = -kAheadBytes;
    }
    for (int64_t line = 0; line < kBlock * int64_t{sizeof(Key)}; line += 64)
      prefetch(reinterpret_cast<uintptr_t>(next) + static_cast<uintptr_t>(ahead + line));
    Vector block[kVectors];
#pragma GCC unroll 8
    for (int64_t n = 0; n < kVectors; ++n) block[n] = hn::LoadU(d, next + n * kStep);
#pragma GCC unroll 8
    for (const Vector& v : block) place_all(v);
  }
#pragma GCC unroll 16
  for (const Vector& v : set_aside) place_all(v);
  return low_end - keys;
}

template <typename Key>
HWY_INLINE Key median_of(Key a, Key b, Key c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

/// Tukey's ninther of a short stretch, and the median of a leaf's worth of a long one. The samples follow the
/// golden ratio, so that no period in the keys misleads them.
template <typename Key>
int64_t choose_pivot(const std::byte* bytes, int64_t count, KeyBounds bounds) {
  const Key* keys = as<Key>(bytes);
  const auto sample = [=](uint64_t n) {
    const uint64_t fraction = (n + 1) * 0x9E37'79B9'7F4A'7C15 >> 52;
    return keys[fraction * static_cast<uint64_t>(count) >> 12];
  };
  Key median = 0;
  if (count < 128 * kMaxLeaf<Key>) {
    const auto of_three = [&](uint64_t n) { return median_of(sample(n), sample(n + 1), sample(n + 2)); };
    median = median_of(of_three(0), of_three(3), of_three(6));
  } else {
    HWY_ALIGN Key samples[kMaxLeaf<Key>];
    for (uint64_t n = 0; n < kMaxLeaf<Key>; ++n) samples[n] = sample(n);
    sort_vectors<16>(samples);
    median = samples[kMaxLeaf<Key> / 2];
  }
  // A key that fills half of the stretch ends up as the lower bound, and is then split off whole.
  return std::max<int64_t>(median, bounds.low + 1);
}

/// Once `tries` pivots from samples have not been enough, each pivot halves the bounds.
template <typename Key>
// NOLINTNEXTLINE(misc-no-recursion): it recurses into the smaller part
void sort_stretch(Key* keys, int64_t total, int64_t begin, int64_t end, KeyBounds bounds, int64_t tries) {
  while (bounds.low < bounds.high) {
    const int64_t count = end - begin;
    if (count <= kMaxLeaf<Key>) return sort_leaf(keys, total, begin, end);
    const int64_t pivot = --tries < 0
                              ? std::midpoint(bounds.high, bounds.low)
                              : choose_pivot<Key>(reinterpret_cast<std::byte*>(keys + begin), count, bounds);
    const int64_t middle = begin + partition_keys(keys + begin, count, static_cast<Key>(pivot));
    if (middle - begin < end - middle) {
      sort_stretch(keys, total, begin, middle, bounds.below(pivot), tries);
      begin = middle;
      bounds = bounds.from(pivot);
    } else {
      sort_stretch(keys, total, middle, end, bounds.from(pivot), tries);
      end = middle;
      bounds = bounds.below(pivot);
    }
  }
}

template <typename Key>
Quicksort quicksort_of() {
  return {.sort =
              [](std::byte* keys, int64_t count, KeyBounds bounds) {
                const auto tries = 2 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(count)));
                sort_stretch(as<Key>(keys), count, 0, count, bounds, tries);
              },
          .choose_pivot = choose_pivot<Key>,
          .partition =
              [](std::byte* keys, int64_t count, int64_t pivot) {
                return partition_keys(as<Key>(keys), count, static_cast<Key>(pivot));
              },
          .width = sizeof(Key)};
}

Quicksort pick_quicksort(int64_t width) {
  return width == 4 ? quicksort_of<int32_t>() : quicksort_of<int64_t>();
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_quicksort);

Quicksort quicksort_kernels(int64_t width) {
  return TADPOLE_DISPATCH(pick_quicksort)(width);
}

}  // namespace tadpole::kernels
#endif
