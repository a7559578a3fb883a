// Lists the keys that reach a floor, up to 64 at a time.
#if defined(TADPOLE_KERNELS_COLLECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_COLLECT_INL_H
#undef TADPOLE_KERNELS_COLLECT_INL_H
#else
#define TADPOLE_KERNELS_COLLECT_INL_H
#endif

#include "helpers/cpu/order/key_search.h"
#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Bit n says whether key n of `Count` is not below the floor. keys_at(n) gives a vector of them.
template <int64_t Count, class D, typename KeysAt>
HWY_INLINE uint64_t reaching_bits(D d, hn::Vec<D> floors, const KeysAt& keys_at) {
  uint64_t below = 0;
#if HWY_TARGET == HWY_AVX2
  // Narrowing four masks to one costs less than moving each to an integer.
  if constexpr (sizeof(hn::TFromD<D>) == 4 && Count == 64) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < Count; i += 32) {
      const auto mask = [&](int64_t n) HWY_ATTR {
        return hn::BitCast(hn::RebindToSigned<D>(), hn::VecFromMask(d, hn::Lt(keys_at(i + n), floors))).raw;
      };
      const __m256i bytes =
          _mm256_packs_epi16(_mm256_packs_epi32(mask(0), mask(8)), _mm256_packs_epi32(mask(16), mask(24)));
      const __m256i in_order = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
      below |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(in_order))} << i;
    }
    return ~below;
  }
#elif TADPOLE_HAS_AVX512
  if constexpr (sizeof(hn::TFromD<D>) == 4 && Count == 64) {
    const auto mask = [&](int64_t n) HWY_ATTR { return hn::Lt(keys_at(n), floors).raw; };
    return ~_mm512_kunpackd(_mm512_kunpackw(mask(48), mask(32)), _mm512_kunpackw(mask(16), mask(0)));
  }
#endif
#pragma GCC unroll 16
  for (int64_t i = 0; i < Count; i += kLanesOf<D>) below |= bits_of(d, hn::Lt(keys_at(i), floors)) << i;
  return ~below & (~uint64_t{0} >> (64 - Count));
}

/// Appends the index `base` + n for each bit n, and leaves the keys to the caller.
HWY_INLINE void append_indices(Candidates& list, uint64_t bits, int64_t base) {
  int64_t* to = list.indices + list.count;
  list.count += count_ones(bits);
  // Four at a time, found or not: the loop's length is then easy to predict.
  do {
#pragma GCC unroll 4
    for (int step = 0; step < 4; ++step, bits &= bits - 1) {
      int64_t index = base + lowest_one(bits | uint64_t{1} << 63);
      asm("" : "+r"(index));  // Otherwise GCC packs the four into a vector, which takes twice as long.
      *to++ = index;
    }
  } while (bits != 0);
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
