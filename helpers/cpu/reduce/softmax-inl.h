// The element-wise steps of a softmax. They fuse no multiplication with an addition, which not every target
// can.
#if defined(TADPOLE_KERNELS_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_SOFTMAX_INL_H
#undef TADPOLE_KERNELS_SOFTMAX_INL_H
#else
#define TADPOLE_KERNELS_SOFTMAX_INL_H
#endif

#include <numbers>

#include "helpers/common/sampling_math.h"
#include "helpers/cpu/reduce/line_kernels.h"
#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Stores make(d, values, operand, offset) for each vector of a block. operand(array) gives the array's
/// elements for the vector's lines, and the offset counts the bytes that came before.
template <typename Real, bool Across, typename Make>
HWY_INLINE void map_rows(const LineBlock from, const LineBlock to, const Make& make) {
  const hn::ScalableTag<Real> d;
  const hn::CappedTag<Real, 1> one;
  const int64_t cols = from.cols();
  for (int64_t row = 0; row < from.rows(); ++row) {
    const Real* in = from.row<Real>(row);
    Real* out = to.row<Real>(row);
    const auto result = [&](auto part, int64_t i) HWY_ATTR {
      const auto operand = [&](const std::byte* array) HWY_ATTR {
        return Across ? hn::LoadU(part, as<Real>(array) + i) : hn::Set(part, as<Real>(array)[row]);
      };
      return make(part, hn::LoadU(part, in + i), operand,
                  static_cast<uintptr_t>(row * cols + i) * sizeof(Real));
    };
    if (kLanes<Real> == 1 || cols < kLanes<Real>) {
      for (int64_t i = 0; i < cols; ++i) hn::StoreU(result(one, i), one, out + i);
      continue;
    }
    // The last vector may overlap the one before, so it is read before anything is written.
    const int64_t last = cols - kLanes<Real>;
    const auto ending = result(d, last);
    for (int64_t i = 0; i < last; i += kLanes<Real>) hn::StoreU(result(d, i), d, out + i);
    hn::StoreU(ending, d, out + last);
  }
}

template <typename Real, typename Make>
HWY_INLINE void map_block(const LineBlock& from, const LineBlock& to, const Make& make) {
  if (from.across) return map_rows<Real, true>(from, to, make);
  map_rows<Real, false>(from, to, make);
}

/// exp of gaps that are NaN or at most 0. A result that would be subnormal is 0. float32 takes sampling's
/// short polynomial, and is within 1e-5.
template <class D>
HWY_INLINE hn::Vec<D> exp_of_gaps(D d, hn::Vec<D> gaps) {
  using Real = hn::TFromD<D>;
  using Limits = std::numeric_limits<Real>;
  constexpr int kFractionBits = Limits::digits - 1;
  // Adding this rounds a power to an integer, and leaves the biased exponent in the lowest bits.
  const auto rounder =
      hn::Set(d, static_cast<Real>((int64_t{3} << (kFractionBits - 1)) + Limits::max_exponent - 1));
  const auto powers = hn::Mul(gaps, hn::Set(d, std::numbers::log2e_v<Real>));
  const auto shifted = hn::Add(powers, rounder);
  const auto whole = hn::Sub(shifted, rounder);
  auto sum = hn::Zero(d);
  if constexpr (std::is_same_v<Real, float>) {
    const auto rest = hn::Sub(powers, whole);
    sum = hn::Set(d, kExp2Term5);
#pragma GCC unroll 5
    for (const float term : {kExp2Term4, kExp2Term3, kExp2Term2, kExp2Term1, 1.0F})
      sum = hn::Add(hn::Mul(sum, rest), hn::Set(d, term));
  } else {
    // The logarithm of 2 comes in two parts, so that the first product is exact.
    const auto rest = hn::Sub(hn::Sub(gaps, hn::Mul(whole, hn::Set(d, 0x1.62E42FEEp-1))),
                              hn::Mul(whole, hn::Set(d, 0x1.A39EF35793C76p-33)));
    int64_t factorial = 6'227'020'800;
#pragma GCC unroll 14
    for (int64_t degree = 13; degree >= 0; factorial /= std::max<int64_t>(degree--, 1))
      sum = hn::Add(hn::Mul(sum, rest), hn::Set(d, 1 / static_cast<double>(factorial)));
  }
  const hn::RebindToUnsigned<D> bits;
  const auto scale = hn::BitCast(d, hn::ShiftLeft<kFractionBits>(hn::BitCast(bits, shifted)));
  return hn::IfThenZeroElse(hn::Lt(powers, hn::Set(d, Limits::min_exponent - 1)), hn::Mul(sum, scale));
}

template <typename Real>
void exponentiate(const LineBlock& from, const LineBlock& to, const std::byte* peaks, Upcoming upcoming) {
  map_block<Real>(from, to, [=](auto d, auto values, const auto& operand, uintptr_t offset) HWY_ATTR {
    // Only this step has time to wait for memory.
    prefetch(upcoming.input + offset);
    prefetch(upcoming.output + offset);
    const auto peak = operand(peaks);
    const auto is_empty = hn::Eq(peak, hn::Set(d, -std::numeric_limits<Real>::infinity()));
    return exp_of_gaps(d, hn::Sub(values, hn::IfThenZeroElse(is_empty, peak)));
  });
}

template <typename Real>
void scale_lines(const LineBlock& block, const std::byte* factors) {
  map_block<Real>(block, block,
                  [=](auto /*d*/, auto values, const auto& operand, uintptr_t /*offset*/)
                      HWY_ATTR { return hn::Mul(values, operand(factors)); });
}

template <typename Real>
void subtract_from_lines(const LineBlock& from, const LineBlock& to, const std::byte* peaks,
                         const std::byte* logs) {
  map_block<Real>(from, to, [=](auto /*d*/, auto values, const auto& operand, uintptr_t /*offset*/) HWY_ATTR {
    return hn::Sub(hn::Sub(values, operand(peaks)), operand(logs));
  });
}

template <typename Real>
void invert_sums(std::byte* sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i) as<Real>(sums)[i] = 1 / as<Real>(sums)[i];
}

/// A sum that is 0 or NaN stays as it is, since its line is NaN either way.
template <typename Real>
void take_logarithms(std::byte* sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const Real sum = as<Real>(sums)[i];
    const auto logarithm = static_cast<Real>(portable_log(sum > 1 ? static_cast<double>(sum) : 1));
    as<Real>(sums)[i] = sum > 0 ? logarithm : sum;
  }
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
