#include "helpers/cpu/elementwise/compare.h"

#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/elementwise/compare.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

using enum Comparison;

template <typename T>
using Stored = std::conditional_t<std::is_arithmetic_v<T> && !std::is_same_v<T, bool>, T,
                                  std::conditional_t<sizeof(T) == 1, uint8_t, int16_t>>;

template <Comparison Kind, typename T>
HWY_INLINE bool holds(T x, T y) {
  static_assert(Kind == kLess || Kind == kLessEqual || Kind == kEqual || Kind == kNotEqual);
  if constexpr (Kind == kLess) return x < y;
  if constexpr (Kind == kLessEqual) return x <= y;
  return Kind == kEqual ? x == y : x != y;
}

HWY_INLINE int16_t magnitude_of(int16_t half) {
  return static_cast<int16_t>(half & 0x7FFF);
}

/// In the order of the values, with the two zeros equal.
HWY_INLINE int16_t key_of(int16_t half) {
  return static_cast<int16_t>(half < 0 ? -magnitude_of(half) : half);
}

template <Comparison Kind, typename T>
HWY_INLINE uint8_t compare(Stored<T> x, Stored<T> y) {
  if constexpr (std::is_same_v<T, bool>) {
    return holds<Kind, uint8_t>(x < 1 ? x : 1, y < 1 ? y : 1);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return holds<Kind>(x, y);
  } else {
    constexpr int16_t kInfinity = std::is_same_v<T, Float16> ? 0x7C00 : 0x7F80;
    const bool ordered = std::max(magnitude_of(x), magnitude_of(y)) <= kInfinity;
    const bool result = holds<Kind>(key_of(x), key_of(y));
    return Kind == kNotEqual ? result | !ordered : result & ordered;
  }
}

template <Comparison Kind, class V>
HWY_INLINE auto compare_lanes(V x, V y) {
  if constexpr (Kind == kLess) {
    return hn::Lt(x, y);
  } else if constexpr (Kind == kLessEqual && std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::Le(x, y);
  } else if constexpr (Kind == kLessEqual) {
    return hn::Not(hn::Lt(y, x));
  } else {
    return Kind == kEqual ? hn::Eq(x, y) : hn::Not(hn::Eq(x, y));
  }
}

/// The BlockLoop for 4-byte types on x86, where narrowing four results one by one takes twice the shuffles.
/// Mask registers are joined. Otherwise each result takes one byte of every word, and two shuffles put the
/// bytes in order.
template <Comparison Kind, typename T>
HWY_NOINLINE void compare_words(std::byte* out, RunInput x, RunInput y, int64_t begin, int64_t end) {
#if HWY_ARCH_X86 && TADPOLE_HAS_VECTORS && !TADPOLE_HAS_AVX512
  const hn::ScalableTag<T> d;
  const hn::ScalableTag<uint32_t> words;
  const hn::ScalableTag<uint8_t> bytes;
  constexpr int64_t kStep = kLanes<T>;
  alignas(16) static constexpr uint8_t kByteOrder[] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  static constexpr uint32_t kWordOrder[] = {0, 4, 1, 5, 2, 6, 3, 7};
  for (int64_t first = begin; first < end; first += 4 * kStep) {
    auto results = hn::Zero(words);
#pragma GCC unroll 4
    for (int64_t part = 0; part < 4; ++part) {
      const auto left = hn::LoadU(d, x.at<T>(first) + part * kStep);
      const auto right = hn::LoadU(d, y.at<T>(first) + part * kStep);
      const auto mask = compare_lanes<Kind>(left, right);
      const auto bit = hn::Set(words, uint32_t{1} << 8 * part);
      results = hn::Or(results, hn::And(hn::BitCast(words, hn::VecFromMask(d, mask)), bit));
    }
    results = hn::BitCast(
        words, hn::TableLookupBytes(hn::BitCast(bytes, results), hn::LoadDup128(bytes, kByteOrder)));
    if constexpr (kStep == 8) results = hn::TableLookupLanes(results, hn::SetTableIndices(words, kWordOrder));
    hn::StoreU(hn::BitCast(bytes, results), bytes, as<uint8_t>(out) + (first - begin));
  }
#elif TADPOLE_HAS_AVX512
  const hn::ScalableTag<T> d;
  const hn::ScalableTag<uint8_t> bytes;
  for (int64_t first = begin; first < end; first += 4 * kLanes<T>) {
    const auto part = [&](int64_t n) HWY_ATTR {
      return compare_lanes<Kind>(hn::LoadU(d, x.at<T>(first) + n * kLanes<T>),
                                 hn::LoadU(d, y.at<T>(first) + n * kLanes<T>))
          .raw;
    };
    const __mmask64 bits =
        _mm512_kunpackd(_mm512_kunpackw(part(3), part(2)), _mm512_kunpackw(part(1), part(0)));
    hn::StoreU(hn::IfThenElseZero(hn::Mask<decltype(bytes)>{bits}, hn::Set(bytes, 1)), bytes,
               as<uint8_t>(out) + (first - begin));
  }
#else
  block_loop<uint8_t, T, compare<Kind, T>>(out, x, y, begin, end);
#endif
}

template <Comparison Kind, typename T>
void compare_run(const Run& run, const Rows& rows) {
  if constexpr (Kind == kGreater || Kind == kGreaterEqual) {
    constexpr Comparison kMirror = Kind == kGreater ? kLess : kLessEqual;
    compare_run<kMirror, T>({run.out, {run.in[1], run.in[0]}, run.count, run.stream},
                            {rows.count, rows.out_step, {rows.in_steps[1], rows.in_steps[0]}});
  } else if constexpr ((Kind == kEqual || Kind == kNotEqual) && is_signed_integer(dtype_of<T>())) {
    compare_run<Kind, std::make_unsigned_t<T>>(run, rows);
  } else if constexpr (sizeof(T) == 4) {
    run_rows_in_blocks<1, 4>(run, rows, compare_words<Kind, T>);
  } else {
    map_blocks<uint8_t, Stored<T>, compare<Kind, T>>(run, rows);
  }
}

RowsKernel pick_compare(Comparison comparison, DataType type) {
  return pick_by_type<RowsKernel>(type, ALL_TYPES, [=]<typename T>(std::type_identity<T>) {
    switch (comparison) {
      case kGreater:
        return RowsKernel{compare_run<kGreater, T>, kBlock};
      case kGreaterEqual:
        return RowsKernel{compare_run<kGreaterEqual, T>, kBlock};
      case kLess:
        return RowsKernel{compare_run<kLess, T>, kBlock};
      case kLessEqual:
        return RowsKernel{compare_run<kLessEqual, T>, kBlock};
      case kEqual:
        return RowsKernel{compare_run<kEqual, T>, kBlock};
      case kNotEqual:
        return RowsKernel{compare_run<kNotEqual, T>, kBlock};
    }
    __builtin_unreachable();
  });
}

/// x has the bits of an int64. If that is negative, it is less than any y.
template <Comparison Kind>
HWY_INLINE uint8_t compare_mixed_signs(uint64_t x, uint64_t y) {
  const bool is_negative = static_cast<int64_t>(x) < 0;
  if constexpr (Kind == kGreater) return !is_negative & (x > y);
  if constexpr (Kind == kGreaterEqual) return !is_negative & (x >= y);
  if constexpr (Kind == kLess) return is_negative | (x < y);
  if constexpr (Kind == kLessEqual) return is_negative | (x <= y);
  return Kind == kEqual ? !is_negative & (x == y) : is_negative | (x != y);
}

template <Comparison Kind>
constexpr RowsKernel kMixedSigns{map_blocks<uint8_t, uint64_t, compare_mixed_signs<Kind>>, kBlock};

RowsKernel pick_mixed_signs(Comparison comparison) {
  switch (comparison) {
    case kGreater:
      return kMixedSigns<kGreater>;
    case kGreaterEqual:
      return kMixedSigns<kGreaterEqual>;
    case kLess:
      return kMixedSigns<kLess>;
    case kLessEqual:
      return kMixedSigns<kLessEqual>;
    case kEqual:
      return kMixedSigns<kEqual>;
    case kNotEqual:
      return kMixedSigns<kNotEqual>;
  }
  __builtin_unreachable();
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_compare);
HWY_EXPORT(pick_mixed_signs);

RowsKernel compare_kernel(Comparison comparison, DataType type) {
  return TADPOLE_DISPATCH(pick_compare)(comparison, type);
}

RowsKernel compare_mixed_signs_kernel(Comparison comparison) {
  return TADPOLE_DISPATCH(pick_mixed_signs)(comparison);
}

}  // namespace tadpole::kernels
#endif
