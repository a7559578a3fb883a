// Sorts the lanes of up to 16 vectors of 32-bit or 64-bit integers, in registers.
//
// Until the last step, consecutive places run down the vectors and then across the lanes. So most comparisons
// are between whole vectors, and need no shuffle.
#if defined(TADPOLE_KERNELS_BITONIC_NETWORK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_BITONIC_NETWORK_INL_H
#undef TADPOLE_KERNELS_BITONIC_NETWORK_INL_H
#else
#define TADPOLE_KERNELS_BITONIC_NETWORK_INL_H
#endif

#include <array>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Given one of a and b in each lane, the other. On 512 bits, Intel has two ports for this and one for Max.
template <class V>
HWY_INLINE V the_other(V one, V a, V b) {
#if TADPOLE_HAS_AVX512 && !defined(__clang__)
  // For the intrinsic, GCC copies an operand that it could overwrite.
  asm("vpternlogd $0x96, %2, %1, %0" : "+v"(a.raw) : "v"(one.raw), "v"(b.raw));
  return a;
#else
  return hn::Xor3(one, a, b);
#endif
}

template <class V>
HWY_INLINE void order_vectors(V& low, V& high) {
  const V smaller = hn::Min(low, high);
  high = TADPOLE_HAS_AVX512 ? the_other(smaller, low, high) : hn::Max(low, high);
  low = smaller;
}

/// The lesser of a and b in each lane whose number lacks the bit `Gap`, and the greater in the others.
template <int Gap, class D>
HWY_INLINE hn::Vec<D> min_then_max([[maybe_unused]] D d, hn::Vec<D> a, hn::Vec<D> b) {
  const auto lesser = hn::Min(a, b);
#if TADPOLE_HAS_AVX512
  constexpr int kUpperLanes = (0xFFFF / ((1 << Gap) + 1)) << Gap;
  constexpr int kXor3 = 0x96;
  if constexpr (kLanesOf<D> == 16) {
    return {_mm512_mask_ternarylogic_epi32(lesser.raw, kUpperLanes, a.raw, b.raw, kXor3)};
  } else {
    return {_mm512_mask_ternarylogic_epi64(lesser.raw, kUpperLanes & 0xFF, a.raw, b.raw, kXor3)};
  }
#elif TADPOLE_HAS_VECTORS
  if constexpr (Gap == 1) {
    return hn::OddEven(hn::Max(a, b), lesser);
  } else if constexpr (2 * Gap == kLanesOf<D>) {
    return hn::ConcatUpperLower(d, hn::Max(a, b), lesser);
  } else {
    const hn::Repartition<int64_t, D> pairs;
    return hn::BitCast(d, hn::OddEven(hn::BitCast(pairs, hn::Max(a, b)), hn::BitCast(pairs, lesser)));
  }
#else
  return lesser;
#endif
}

#if TADPOLE_HAS_VECTORS
/// Lane n takes lane n ^ Gap.
template <int Gap, class D>
HWY_INLINE hn::Vec<D> swap_lanes([[maybe_unused]] D d, hn::Vec<D> v) {
  if constexpr (Gap == 1) {
    return hn::Reverse2(d, v);
  } else if constexpr (Gap * sizeof(hn::TFromD<D>) == 8) {
    return hn::Shuffle1032(v);
  } else if constexpr (Gap * sizeof(hn::TFromD<D>) == 16) {
    return hn::SwapAdjacentBlocks(v);
  } else {
    return hn::ConcatLowerUpper(d, v, v);
  }
}

template <int Group, class D>
HWY_INLINE hn::Vec<D> reverse_groups(D d, hn::Vec<D> v) {
  if constexpr (Group == kLanesOf<D>) {
    return hn::Reverse(d, v);
  } else if constexpr (Group == 2) {
    return hn::Reverse2(d, v);
  } else if constexpr (Group == 4) {
    return hn::Reverse4(d, v);
  } else {
    return hn::Reverse8(d, v);
  }
}

/// Takes lanes from a and b in turn, for `first` and then for `second`.
template <class D, class V>
HWY_INLINE void zip_lanes(D d, V a, V b, V& first, V& second) {
#if TADPOLE_HAS_AVX512
  const auto lanes = hn::Iota(d, 0);
  const auto lower = hn::Add(hn::ShiftRight<1>(lanes), hn::OddEven(hn::Set(d, kLanesOf<D>), hn::Zero(d)));
  const auto upper = hn::Add(lower, hn::Set(d, kLanesOf<D> / 2));
  if constexpr (kLanesOf<D> == 16) {
    first = V{_mm512_permutex2var_epi32(a.raw, lower.raw, b.raw)};
    second = V{_mm512_permutex2var_epi32(a.raw, upper.raw, b.raw)};
  } else {
    first = V{_mm512_permutex2var_epi64(a.raw, lower.raw, b.raw)};
    second = V{_mm512_permutex2var_epi64(a.raw, upper.raw, b.raw)};
  }
#else
  const V lower = hn::InterleaveLower(d, a, b);
  const V upper = hn::InterleaveUpper(d, a, b);
  first = sizeof(V) == 16 ? lower : hn::ConcatLowerLower(d, upper, lower);
  second = sizeof(V) == 16 ? upper : hn::ConcatUpperUpper(d, upper, lower);
#endif
}

template <int Gap, class D>
HWY_INLINE hn::Vec<D> order_lanes([[maybe_unused]] D d, hn::Vec<D> v) {
  if constexpr (Gap == 0) {
    return v;
  } else {
    return order_lanes<Gap / 2>(d, min_then_max<Gap>(d, v, swap_lanes<Gap>(d, v)));
  }
}

/// Each half of each group of lanes is sorted. This merges them, and goes on to ever wider groups.
template <int Group, int Count, class D, class V>
HWY_INLINE void merge_columns(D d, V* v) {
#pragma GCC unroll 8
  for (int n = 0; n < Count / 2; ++n) {
    const V mirrored = reverse_groups<Group>(d, v[Count - 1 - n]);
    const V kept = min_then_max<Group / 2>(d, v[n], mirrored);
    const V rest =
        TADPOLE_HAS_AVX512 ? the_other(kept, v[n], mirrored) : hn::Xor(kept, hn::Xor(v[n], mirrored));
    v[Count - 1 - n] = order_lanes<Group / 4>(d, reverse_groups<Group>(d, rest));
    v[n] = order_lanes<Group / 4>(d, kept);
  }
#pragma GCC unroll 4
  for (int gap = Count / 2; gap > 0; gap /= 2) {
#pragma GCC unroll 8
    for (int pair = 0; pair < Count / 2; ++pair) {
      const int n = pair + (pair & -gap);
      order_vectors(v[n], v[n + gap]);
    }
  }
  if constexpr (Group < kLanesOf<D>) merge_columns<2 * Group, Count>(d, v);
}

/// Makes consecutive places run across the lanes.
template <int Count, class D, class V>
HWY_INLINE void transpose_places(D d, V* v) {
#pragma GCC unroll 4
  for (int done = 1; done < Count; done *= 2) {
    V zipped[Count];
#pragma GCC unroll 8
    for (int n = 0; n < Count / 2; ++n)
      zip_lanes(d, v[n], v[n + Count / 2], zipped[2 * n], zipped[2 * n + 1]);
#pragma GCC unroll 16
    for (int n = 0; n < Count; ++n) v[n] = zipped[n];
  }
}
#endif

/// The comparisons of Batcher's odd-even merge sort.
template <int Count>
struct BatcherNetwork {
  constexpr BatcherNetwork() {
    for (int run = 1; run < Count; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int n = 0; n + gap < Count; ++n) {
          const bool in_one_merge = n / (2 * run) == (n + gap) / (2 * run);
          if (in_one_merge && ((n & gap) == 0) == (gap == run)) pairs[size++] = {n, n + gap};
        }
      }
    }
  }

  std::array<std::array<int, 2>, 4 * Count> pairs{};
  int size = 0;
};

/// Sorts `Count` vectors' worth of keys. `Count` is 2, 4, 8 or 16.
template <int Count, typename Key>
HWY_NOINLINE void sort_vectors(Key* keys) {
  const hn::ScalableTag<Key> d;
  static constexpr BatcherNetwork<Count> kColumns;
  hn::Vec<decltype(d)> v[Count];
#pragma GCC unroll 16
  for (int n = 0; n < Count; ++n) v[n] = hn::LoadU(d, keys + n * kLanes<Key>);
#pragma GCC unroll 64
  for (int n = 0; n < kColumns.size; ++n) order_vectors(v[kColumns.pairs[n][0]], v[kColumns.pairs[n][1]]);
#if TADPOLE_HAS_VECTORS
  merge_columns<2, Count>(d, v);
  transpose_places<Count>(d, v);
#endif
#pragma GCC unroll 16
  for (int n = 0; n < Count; ++n) hn::StoreU(v[n], d, keys + n * kLanes<Key>);
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
