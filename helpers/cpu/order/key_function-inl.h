// KeyRule for vectors.
#if defined(TADPOLE_KERNELS_KEY_FUNCTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_KEY_FUNCTION_INL_H
#undef TADPOLE_KERNELS_KEY_FUNCTION_INL_H
#else
#define TADPOLE_KERNELS_KEY_FUNCTION_INL_H
#endif

#include "helpers/common/sort_key.h"
#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

template <class D>
HWY_INLINE hn::Vec<D> with_sign_of(D /*d*/, hn::Vec<D> magnitude, hn::Vec<D> sign) {
#if HWY_TARGET == HWY_AVX2
  // A sign of 0 gives 0, which is right: its magnitude is 0 too.
  if constexpr (std::is_same_v<D, hn::ScalableTag<int32_t>>)
    return {_mm256_sign_epi32(magnitude.raw, sign.raw)};
  if constexpr (std::is_same_v<D, hn::ScalableTag<int16_t>>)
    return {_mm256_sign_epi16(magnitude.raw, sign.raw)};
#endif
  const auto negative = hn::BroadcastSignBit(sign);
  return hn::Sub(hn::Xor(magnitude, negative), negative);
}

/// KeyRule, a vector at a time. It takes the rule by value so that stores cannot be thought to change it.
template <bool IsFloat, class D>
HWY_INLINE auto key_function(D d, KeyRule rule) {
  using Key = hn::TFromD<D>;
  const auto splat = [d](int64_t value) HWY_ATTR { return hn::Set(d, static_cast<Key>(value)); };
  if constexpr (IsFloat) {
    return [d, flip = splat(rule.flip & ~rule.highest), highest = splat(rule.highest),
            infinity = splat(rule.infinity), nan_key = splat(rule.nan_key)](hn::Vec<D> bits) HWY_ATTR {
      const auto magnitude = hn::And(bits, highest);
      return hn::IfThenElse(hn::Gt(magnitude, infinity), nan_key,
                            with_sign_of(d, magnitude, hn::Xor(bits, flip)));
    };
  } else if constexpr (sizeof(Key) == 1) {
    const hn::RebindToUnsigned<D> bytes;
    return [d, bytes, flip = splat(rule.flip), cap = hn::Set(bytes, rule.is_bool ? 1 : 0xFF)](hn::Vec<D> bits)
               HWY_ATTR { return hn::Xor(hn::BitCast(d, hn::Min(hn::BitCast(bytes, bits), cap)), flip); };
  } else {
    return [flip = splat(rule.flip)](hn::Vec<D> bits) HWY_ATTR { return hn::Xor(bits, flip); };
  }
}

/// pick(Key{}, std::bool_constant<IsFloat>{}) for the rule's elements.
template <typename Pick>
auto pick_by_rule(const KeyRule& rule, Pick pick) {
  return pick_by_width(rule.width, [&]<typename Bits>(Bits) {
    using Key = std::make_signed_t<Bits>;
    if constexpr (sizeof(Key) > 1) {
      if (rule.is_float()) return pick(Key{}, std::true_type());
    }
    return pick(Key{}, std::false_type());
  });
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
