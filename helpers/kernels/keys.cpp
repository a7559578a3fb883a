#include "helpers/kernels/keys.h"

#include "helpers/kernels/dispatch.h"
#include "helpers/kernels/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/kernels/keys.cpp"
#include <hwy/foreach_target.h>

#include "helpers/kernels/extremes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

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

template <typename Key, bool IsFloat>
int64_t make_keys(std::byte* keys, const std::byte* elements, int64_t count, const KeyRule& rule,
                  int64_t ahead) {
  const hn::ScalableTag<Key> d;
  constexpr int64_t kStep = kLanes<Key>;
  const auto key_of = key_function<IsFloat>(d, rule);
  const Key* in = as<Key>(elements);
  Key* out = as<Key>(keys);
  if (count < kStep) {
    Key padded[kStep];
    hn::StoreU(hn::Set(d, in[0]), d, padded);
    std::memcpy(padded, in, static_cast<size_t>(count) * sizeof(Key) % sizeof(padded));
    const auto only = key_of(hn::LoadU(d, padded));
    hn::StoreU(only, d, out);
    return largest_lane(d, only);
  }
  const auto last = key_of(hn::LoadU(d, in + count - kStep));
  auto best = last;
  int64_t i = 0;
  for (; i + 2 * kStep <= count; i += 2 * kStep) {
    prefetch_bytes(reinterpret_cast<uintptr_t>(in + i) + static_cast<uintptr_t>(ahead),
                   2 * kStep * sizeof(Key));
    const auto first = key_of(hn::LoadU(d, in + i));
    const auto second = key_of(hn::LoadU(d, in + i + kStep));
    hn::StoreU(first, d, out + i);
    hn::StoreU(second, d, out + i + kStep);
    best = hn::Max(best, hn::Max(first, second));
  }
  if (i + kStep < count) {
    const auto odd = key_of(hn::LoadU(d, in + i));
    hn::StoreU(odd, d, out + i);
    best = hn::Max(best, odd);
  }
  hn::StoreU(last, d, out + count - kStep);
  return largest_lane(d, best);
}

template <typename Key, bool IsFloat>
void block_maxima(std::byte* maxima, const std::byte* elements, int64_t blocks, const KeyRule& rule) {
  const hn::ScalableTag<Key> d;
  constexpr int64_t kStep = kLanes<Key>;
  const auto key_of = key_function<IsFloat>(d, rule);
  const Key* in = as<Key>(elements);
  for (int64_t block = 0; block < blocks; ++block) {
    auto best = hn::Set(d, hwy::LimitsMin<Key>());
#pragma GCC unroll 4
    for (int64_t pair = 0; pair < kVectorsPerBlock / 2; ++pair, in += 2 * kStep) {
      prefetch_bytes(reinterpret_cast<uintptr_t>(in) + kPrefetchBytes, 2 * kStep * sizeof(Key));
      best = hn::Max(best, hn::Max(key_of(hn::LoadU(d, in)), key_of(hn::LoadU(d, in + kStep))));
    }
    hn::StoreU(best, d, as<Key>(maxima) + block * kStep);
  }
}

KeyMaker pick_key_maker(const KeyRule& rule) {
  return pick_by_width(rule.width, [&]<typename Bits>(Bits) -> KeyMaker {
    using Key = std::make_signed_t<Bits>;
    if constexpr (sizeof(Key) > 1) {
      if (rule.is_float()) return {make_keys<Key, true>, block_maxima<Key, true>, kLanes<Key>};
    }
    return {make_keys<Key, false>, block_maxima<Key, false>, kLanes<Key>};
  });
}

template <DataType Type>
void mark_ties(const Run& run) {
  constexpr KeyRule kRule(Type, Ranking::kLargest);
  using Key = hwy::SignedFromSize<kRule.width>;
  write_vectors(as<Key>(run.out), run.count, run.stream, [in = run.in, kRule](auto d, int64_t i) HWY_ATTR {
    const auto key_of = key_function<is_float(Type)>(d, kRule);
    const auto tied = hn::Eq(key_of(hn::LoadU(d, in[0].at<Key>(i))), key_of(hn::LoadU(d, in[1].at<Key>(i))));
    return hn::IfThenElseZero(tied, hn::LoadU(d, in[2].at<Key>(i)));
  });
}

RunKernel pick_mark_ties(DataType type) {
  if (type == DataType::kBool) return mark_ties<DataType::kBool>;
  if (!is_float(type)) {
    return pick_by_width(size_of(type), []<typename T>(T) -> RunKernel { return mark_ties<dtype_of<T>()>; });
  }
  return pick_by_type<RunKernel>(type, FLOAT_TYPES, []<typename T>(std::type_identity<T>) -> RunKernel {
    return mark_ties<dtype_of<T>()>;
  });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_key_maker);
HWY_EXPORT(pick_mark_ties);

KeyMaker key_maker(const KeyRule& rule) {
  return TADPOLE_DISPATCH(pick_key_maker)(rule);
}

RunKernel mark_ties_kernel(DataType type) {
  return TADPOLE_DISPATCH(pick_mark_ties)(type);
}

}  // namespace tadpole::kernels
#endif
