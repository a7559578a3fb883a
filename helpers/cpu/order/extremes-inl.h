// The largest and smallest lane of a vector of signed integers.
#if defined(TADPOLE_KERNELS_EXTREMES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_EXTREMES_INL_H
#undef TADPOLE_KERNELS_EXTREMES_INL_H
#else
#define TADPOLE_KERNELS_EXTREMES_INL_H
#endif

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

template <class D>
HWY_INLINE int64_t largest_lane(D d, hn::Vec<D> keys) {
  if constexpr (kLanesOf<D> == 1 || sizeof(hn::TFromD<D>) > 1) {
    return hn::GetLane(hn::MaxOfLanes(d, keys));
  } else {
    // Highway 1.0.3 cannot reduce bytes, but the upper byte decides the order of a pair.
    const hn::Repartition<int16_t, D> pairs;
    const auto paired = hn::BitCast(pairs, keys);
    return largest_lane(pairs, hn::Max(paired, hn::ShiftLeft<8>(paired))) >> 8;
  }
}

template <class D>
HWY_INLINE int64_t smallest_lane(D d, hn::Vec<D> keys) {
  return ~largest_lane(d, hn::Not(keys));
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
