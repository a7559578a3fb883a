#include "helpers/cpu/loop/convert.h"

#include "array/element_cast.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/loop/convert.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename To, typename From, typename Function>
HWY_INLINE void transform(std::byte* to, const std::byte* from, int64_t count, Function function) {
  TADPOLE_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; ++i) as<To>(to)[i] = function(as<From>(from)[i]);
}

template <typename To, typename From>
void convert_plain(std::byte* to, const std::byte* from, int64_t count) {
  transform<To, From>(to, from, count, [](From value) HWY_ATTR { return static_cast<To>(value); });
}

/// The same for a pair that has no vector instruction, where the loop itself would be a third of the time.
template <typename To, typename From>
void convert_one_by_one(std::byte* to, const std::byte* from, int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) as<To>(to)[i] = static_cast<To>(as<From>(from)[i]);
}

template <typename To, typename From>
void convert_saturating(std::byte* to, const std::byte* from, int64_t count) {
  using Limits = std::numeric_limits<To>;
  // Highway's emulated vectors saturate -2147483647.5 instead of truncating it.
  constexpr bool kHasRealVectors = TADPOLE_HAS_VECTORS && HWY_TARGET != HWY_EMU128;
  // Where both limits are exact as floats, a value can be clamped before it changes width.
  if constexpr (kHasRealVectors && Limits::digits <= std::min(31, std::numeric_limits<From>::digits)) {
    for_each_vector<From>(count, [=](auto d, int64_t i) HWY_ATTR {
      const hn::Rebind<int32_t, decltype(d)> words;
      const hn::Rebind<To, decltype(d)> results;
      auto values = hn::LoadU(d, as<From>(from) + i);
      values = hn::IfThenElseZero(hn::Eq(values, values), values);
      values = hn::Min(hn::Max(values, hn::Set(d, Limits::min())), hn::Set(d, Limits::max()));
      if constexpr (sizeof(To) == 4) {
        hn::StoreU(hn::DemoteTo(words, values), results, as<To>(to) + i);
      } else if constexpr (sizeof(From) == 8) {
        hn::StoreU(hn::DemoteTo(results, hn::DemoteTo(words, values)), results, as<To>(to) + i);
      } else {
        hn::StoreU(hn::DemoteTo(results, hn::ConvertTo(words, values)), results, as<To>(to) + i);
      }
    });
  } else {
    transform<To, From>(to, from, count, [](From value) HWY_ATTR { return saturating_cast<To>(value); });
  }
}

template <typename From>
void convert_for_half(std::byte* to, const std::byte* from, int64_t count) {
  transform<float, From>(to, from, count, [](From value) HWY_ATTR { return to_float_for_half(value); });
}

/// Whether every magnitude is below about 2^Digits, and no value is negative unless `Signed`.
template <typename From, int Digits, bool Signed>
bool are_small(const std::byte* from, int64_t count) {
  using Bits = hwy::UnsignedFromSize<sizeof(From)>;
  constexpr Bits kLimit = Bits{1} << Digits;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(From) - 1);
  Bits excess = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Bits bits = as<Bits>(from)[i];
    if constexpr (std::is_floating_point_v<From>) {
      excess |= (std::bit_cast<Bits>(static_cast<From>(kLimit)) - 1 - (bits & ~kSign)) | (Signed ? 0 : bits);
    } else {
      excess |= Signed ? bits + kLimit : bits;
    }
  }
  return (std::is_floating_point_v<From> ? excess & kSign : excess >> (Digits + (Signed ? 1 : 0))) == 0;
}

/// For a conversion that takes many instructions. Most data is small enough to go through int32, which takes
/// two; a block with a value of more than `Digits` bits takes the general way.
template <typename To, typename From, int Digits, ConvertStep General>
void convert_small_first(std::byte* to, const std::byte* from, int64_t count) {
  constexpr int64_t kBlock = 256;
  constexpr bool kSigned = std::is_signed_v<To> && std::is_signed_v<From>;
  for (int64_t done = 0; done < count; done += kBlock) {
    const int64_t length = std::min(kBlock, count - done);
    std::byte* const out = to + done * int64_t{sizeof(To)};
    const std::byte* const in = from + done * int64_t{sizeof(From)};
    // Where large values are the rule, the first one saves a pass over the block.
    if (!are_small<From, Digits, kSigned>(in, 1) || !are_small<From, Digits, kSigned>(in, length)) {
      General(out, in, length);
      continue;
    }
    transform<To, From>(out, in, length,
                        [](From value) HWY_ATTR { return static_cast<To>(static_cast<int32_t>(value)); });
  }
}

/// Before AVX-512, x86 has no vector conversions between floats and 64-bit integers.
constexpr bool kLacksLongConversions = HWY_ARCH_X86 && !TADPOLE_HAS_AVX512 && TADPOLE_HAS_VECTORS;

template <typename Bits, uint64_t Magnitude>
void convert_to_bool(std::byte* to, const std::byte* from, int64_t count) {
  transform<uint8_t, Bits>(to, from, count,
                           [](Bits bits) HWY_ATTR { return static_cast<Bits>(bits & Magnitude) != 0; });
}

template <typename Half>
void widen_half(std::byte* to, const std::byte* from, int64_t count) {
#if TADPOLE_HAS_F16C
  if constexpr (std::is_same_v<Half, Float16>) {
    return for_each_vector<float>(count, [=](auto d, int64_t i) HWY_ATTR {
      const hn::Rebind<hwy::float16_t, decltype(d)> halves;
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(halves, as<hwy::float16_t>(from) + i)), d, as<float>(to) + i);
    });
  }
#endif
  transform<float, uint16_t>(
      to, from, count, [](uint16_t bits) HWY_ATTR { return static_cast<float>(std::bit_cast<Half>(bits)); });
}

template <typename Half>
void narrow_to_half(std::byte* to, const std::byte* from, int64_t count) {
#if TADPOLE_HAS_F16C
  if constexpr (std::is_same_v<Half, Float16>) {
    return for_each_vector<float>(count, [=](auto d, int64_t i) HWY_ATTR {
      const hn::Rebind<hwy::float16_t, decltype(d)> halves;
      hn::StoreU(hn::DemoteTo(halves, hn::LoadU(d, as<float>(from) + i)), halves, as<hwy::float16_t>(to) + i);
    });
  }
#endif
  transform<uint16_t, float>(to, from, count, [](float value) HWY_ATTR { return Half(value).bits; });
}

template <typename T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// The step for a pair with neither a half nor bool in it.
template <typename To, typename From>
ConvertStep direct_step() {
  if constexpr (kLacksLongConversions && std::is_integral_v<To> && sizeof(To) == 8 &&
                std::is_floating_point_v<From>) {
    return convert_small_first<To, From, 31, convert_saturating<To, From>>;
  } else if constexpr (kLacksLongConversions && std::is_floating_point_v<To> && std::is_integral_v<From> &&
                       sizeof(From) == 8) {
    return convert_small_first<To, From, 31, convert_one_by_one<To, From>>;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return convert_saturating<To, From>;
  } else if constexpr (std::is_integral_v<To>) {
    // Wrapping ignores the signedness of the result, and narrowing that of the source too.
    using Source = std::conditional_t<(sizeof(To) > sizeof(From)), From, std::make_unsigned_t<From>>;
    return convert_plain<std::make_unsigned_t<To>, Source>;
  } else {
    return convert_plain<To, From>;
  }
}

/// Halves meet other types through float32.
template <typename To, typename From>
void add_numeric_steps(ConvertStep*& step) {
  if constexpr (kIsHalf<From>) {
    *step++ = widen_half<From>;
    if constexpr (!std::is_same_v<To, float>) add_numeric_steps<To, float>(step);
  } else if constexpr (kIsHalf<To>) {
    if constexpr (sizeof(From) <= 2) {
      *step++ = direct_step<float, From>();
    } else if constexpr (std::is_integral_v<From>) {
      *step++ = convert_small_first<float, From, std::numeric_limits<float>::digits, convert_for_half<From>>;
    } else if constexpr (!std::is_same_v<From, float>) {
      *step++ = convert_for_half<From>;
    }
    *step++ = narrow_to_half<To>;
  } else {
    *step++ = direct_step<To, From>();
  }
}

template <typename To, typename From>
void add_steps(ConvertStep*& step) {
  if constexpr (std::is_same_v<To, bool> || std::is_same_v<From, bool>) {
    *step++ = convert_to_bool<hwy::UnsignedFromSize<sizeof(From)>, magnitude_bits(dtype_of<From>())>;
    if constexpr (sizeof(To) > 1) add_numeric_steps<To, uint8_t>(step);
  } else {
    add_numeric_steps<To, From>(step);
  }
}

/// Returns how many steps it wrote.
int pick_steps(DataType from, DataType to, ConvertStep* steps) {
  ConvertStep* end = steps;
  BUILD_DOUBLE_SELECTOR(to, from, add_steps, (end), ALL_TYPES, ALL_TYPES);
  return static_cast<int>(end - steps);
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_steps);

Converter::Converter(DataType from, DataType to) : from_width_(size_of(from)), to_width_(size_of(to)) {
  if (from != to) step_count_ = TADPOLE_DISPATCH(pick_steps)(from, to, steps_);
}

void Converter::operator()(std::byte* to, const std::byte* from, int64_t count) const {
  if (step_count_ == 0) std::memmove(to, from, static_cast<size_t>(count * to_width_));
  if (step_count_ == 1) steps_[0](to, from, count);
  if (step_count_ <= 1) return;

  constexpr int64_t kBlock = 512;
  alignas(64) std::byte between[kMaxSteps - 1][kBlock * sizeof(float)];
  for (int64_t done = 0; done < count; done += kBlock) {
    const std::byte* source = from + done * from_width_;
    for (int step = 0; step < step_count_; ++step) {
      std::byte* target = step + 1 < step_count_ ? between[step] : to + done * to_width_;
      steps_[step](target, source, std::min(kBlock, count - done));
      source = target;
    }
  }
}

}  // namespace tadpole::kernels
#endif
