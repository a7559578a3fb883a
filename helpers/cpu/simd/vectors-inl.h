// Building blocks of the kernels, compiled once for each SIMD target.
#if defined(TADPOLE_KERNELS_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_VECTORS_INL_H
#undef TADPOLE_KERNELS_VECTORS_INL_H
#else
#define TADPOLE_KERNELS_VECTORS_INL_H
#endif

#include "helpers/cpu/simd/dispatch.h"

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

// The one-lane fallback target lacks shuffles, so code that needs them has a plain loop beside it.
#undef TADPOLE_HAS_VECTORS
#define TADPOLE_HAS_VECTORS (HWY_TARGET != HWY_SCALAR)
#undef TADPOLE_HAS_AVX512
#define TADPOLE_HAS_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)
// Highway's float16 conversions are exact only where the hardware has them.
#undef TADPOLE_HAS_F16C
#define TADPOLE_HAS_F16C (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr int64_t kLanesOf = static_cast<int64_t>(hn::MaxLanes(D()));

template <typename T>
inline constexpr int64_t kLanes = kLanesOf<hn::ScalableTag<T>>;

/// Unlike the standard library's, these compile to the target's own instructions.
HWY_INLINE int64_t count_ones(uint64_t bits) {
  return __builtin_popcountll(bits);
}

/// `bits` must not be 0.
HWY_INLINE int64_t lowest_one(uint64_t bits) {
  return __builtin_ctzll(bits);
}

/// Bit n is lane n.
template <class D>
HWY_INLINE uint64_t bits_of(D d, hn::Mask<D> mask) {
#if TADPOLE_HAS_AVX512
  (void)d;
  // The mask of a partial vector has bits past its lanes.
  return kLanesOf<D> == 64 ? uint64_t{mask.raw} : mask.raw & ((uint64_t{1} << kLanesOf<D> % 64) - 1);
#else
  uint8_t bytes[8];
  hn::StoreMaskBits(d, mask, bytes);
  hwy::UnsignedFromSize<(kLanesOf<D> + 7) / 8> bits;
  std::memcpy(&bits, bytes, sizeof(bits));
  return bits;
#endif
}

/// One narrower unsigned integer into each lane of `d`.
template <class D, typename Narrow>
HWY_INLINE hn::Vec<D> load_widened(D d, const Narrow* from) {
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(Narrow)) {
    return hn::BitCast(d, hn::LoadU(hn::Rebind<Narrow, D>(), from));
  } else if constexpr (sizeof(hn::TFromD<D>) == 8 && sizeof(Narrow) < 4) {
    return hn::BitCast(
        d, hn::PromoteTo(hn::Rebind<uint64_t, D>(), load_widened(hn::Rebind<uint32_t, D>(), from)));
  } else {
    return hn::BitCast(d, hn::PromoteTo(hn::RebindToUnsigned<D>(), hn::LoadU(hn::Rebind<Narrow, D>(), from)));
  }
}

/// Calls step(d, i) with ever narrower vectors over [i, end), which is shorter than a vector of D. Nothing
/// outside the range is touched, and nothing twice.
template <class D, typename Step>
HWY_INLINE void for_each_partial_vector(D /*d*/, int64_t i, int64_t end, const Step& step) {
  if constexpr (kLanesOf < D >> 1) {
    const hn::Half<D> half;
    if (end - i >= kLanesOf<hn::Half<D>>) {
      step(half, i);
      i += kLanesOf<hn::Half<D>>;
    }
    for_each_partial_vector(half, i, end, step);
  }
}

/// Calls step(d, i) over [0, count), with full vectors of T and then narrower ones.
template <typename T, typename Step>
HWY_INLINE void for_each_vector(int64_t count, const Step& step) {
  const hn::ScalableTag<T> d;
  int64_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) step(d, i);
  if (i < count) for_each_partial_vector(d, i, count, step);
}

/// Copies Size to 2 * Size bytes with two moves.
template <size_t Size>
HWY_INLINE void copy_ends(std::byte* to, const std::byte* from, int64_t bytes) {
  std::byte head[Size];
  std::byte tail[Size];
  std::memcpy(head, from, Size);
  std::memcpy(tail, from + bytes - Size, Size);
  std::memcpy(to, head, Size);
  std::memcpy(to + bytes - Size, tail, Size);
}

/// memcpy for more than 64 bytes, inlined. The two ranges are disjoint or equal.
HWY_INLINE void copy_long(std::byte* to, const std::byte* from, int64_t bytes) {
#if TADPOLE_HAS_VECTORS
  const hn::ScalableTag<uint8_t> d;
  constexpr int64_t kStep = kLanes<uint8_t>;
  auto* out = as<uint8_t>(to);
  const auto* in = as<uint8_t>(from);
  auto i = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(out) % kStep);
  if (i != 0) hn::StoreU(hn::LoadU(d, in), d, out);
  for (; i + 2 * kStep <= bytes; i += 2 * kStep) {
    const auto first = hn::LoadU(d, in + i);
    const auto second = hn::LoadU(d, in + i + kStep);
    hn::Store(first, d, out + i);
    hn::Store(second, d, out + i + kStep);
  }
  if (i + kStep < bytes) hn::Store(hn::LoadU(d, in + i), d, out + i);
  if (i < bytes) hn::StoreU(hn::LoadU(d, in + bytes - kStep), d, out + bytes - kStep);
#else
  std::memmove(to, from, static_cast<size_t>(bytes));
#endif
}

/// A streamed row that ends inside a cache line costs a read of that line.
inline constexpr int64_t kMinStreamedRow = 1024;

/// Calls loop(copy), where copy(to, from) moves `bytes` bytes in the way that suits that length. The choice
/// is made once, outside the caller's loop.
template <typename Loop>
HWY_INLINE void with_row_copy(int64_t bytes, const Loop& loop) {
  const auto sized = [&]<size_t Size>(std::integral_constant<size_t, Size>) HWY_ATTR {
    if (bytes == Size)
      return loop([](std::byte* to, const std::byte* from) HWY_ATTR { copy_ends<Size>(to, from, Size); });
    loop([bytes](std::byte* to, const std::byte* from) HWY_ATTR { copy_ends<Size>(to, from, bytes); });
  };
  if (bytes > 64) {
    return loop([=](std::byte* to, const std::byte* from) HWY_ATTR { copy_long(to, from, bytes); });
  }
  if (bytes >= 32) return sized(std::integral_constant<size_t, 32>());
  if (bytes >= 16) return sized(std::integral_constant<size_t, 16>());
  if (bytes >= 8) return sized(std::integral_constant<size_t, 8>());
  if (bytes >= 4) return sized(std::integral_constant<size_t, 4>());
  if (bytes >= 2) return sized(std::integral_constant<size_t, 2>());
  loop([](std::byte* to, const std::byte* from) HWY_ATTR { *to = *from; });
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
