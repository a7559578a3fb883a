// The element-wise steps of a softmax. They fuse no multiplication with an addition, which not every target
// can.
#if defined(TADPOLE_KERNELS_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_SOFTMAX_INL_H
#undef TADPOLE_KERNELS_SOFTMAX_INL_H
#else
#define TADPOLE_KERNELS_SOFTMAX_INL_H
#endif

#include <array>
#include <numbers>

#include "helpers/common/elementwise_math.h"
#include "helpers/common/sampling_math.h"
#include "helpers/cpu/reduce/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Stores make(d, values, a, b, row, col) for each vector of a block. a and b are the elements of two arrays
/// for the vector's lines.
template <typename Real, typename Make>
HWY_INLINE void map_block(const LineBlock from, const LineBlock to, const std::byte* first,
                          const std::byte* second, const Make& make) {
  const int64_t cols = from.cols();
  for (int64_t row = 0; row < from.rows(); ++row) {
    const Real* in = from.row<Real>(row);

    if (from.across) {
      rewrite_row(to.row<Real>(row), cols, [=](auto d, int64_t i) HWY_ATTR {
        return make(d, hn::LoadU(d, in + i), hn::LoadU(d, as<Real>(first) + i),
                    hn::LoadU(d, as<Real>(second) + i), row, i);
      });
    } else {
      rewrite_row(to.row<Real>(row), cols,
                  [=, a = as<Real>(first)[row], b = as<Real>(second)[row]](auto d, int64_t i) HWY_ATTR {
                    return make(d, hn::LoadU(d, in + i), hn::Set(d, a), hn::Set(d, b), row, i);
                  });
    }
  }
}

/// The even and the odd terms are summed apart, which halves the wait for each result.
template <class D, size_t Count>
HWY_INLINE hn::Vec<D> polynomial(D d, hn::Vec<D> x, const std::array<hn::TFromD<D>, Count>& terms) {
  const auto square = hn::Mul(x, x);
  auto even = hn::Set(d, terms[Count - 2]);
  auto odd = hn::Set(d, terms[Count - 1]);
#pragma GCC unroll 8
  for (size_t degree = Count - 2; degree > 0; degree -= 2) {
    even = hn::Add(hn::Mul(even, square), hn::Set(d, terms[degree - 2]));
    odd = hn::Add(hn::Mul(odd, square), hn::Set(d, terms[degree - 1]));
  }
  return hn::Add(even, hn::Mul(odd, x));
}

inline constexpr std::array kExp2Terms{1.0F, kExp2Term1, kExp2Term2, kExp2Term3, kExp2Term4, kExp2Term5};

inline constexpr auto kTaylorTerms = [] {
  std::array<double, 14> terms{1};
  for (size_t degree = 1; degree < terms.size(); ++degree)
    terms[degree] = terms[degree - 1] / static_cast<double>(degree);
  return terms;
}();

/// exp of gaps that are NaN or at most 0, or 0 if that is well below the normal numbers. It takes fewer
/// steps than math::exponential: float32 has sampling's short polynomial, and is within 1e-5.
template <class D>
HWY_INLINE hn::Vec<D> exp_of_gaps(D d, hn::Vec<D> gaps) {
  using Real = hn::TFromD<D>;
  constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;
  constexpr int kBias = std::numeric_limits<Real>::max_exponent - 1;
  const auto lowest = hn::Set(d, -kBias * std::numbers::ln2_v<Real>);
  // The vectors of x86 give the second operand if either is NaN.
  constexpr bool kMaxKeepsNan = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3;
  const auto bounded =
      kMaxKeepsNan ? hn::Max(lowest, gaps) : hn::IfThenElse(hn::Lt(gaps, lowest), lowest, gaps);
  // Adding this rounds a power to an integer, and leaves the biased exponent in the lowest bits.
  const auto rounder = hn::Set(d, static_cast<Real>((int64_t{3} << (kFractionBits - 1)) + kBias));
  const auto powers = hn::Mul(bounded, hn::Set(d, std::numbers::log2e_v<Real>));
  const auto shifted = hn::Add(powers, rounder);
  const auto whole = hn::Sub(shifted, rounder);
  const auto scale =
      hn::BitCast(d, hn::ShiftLeft<kFractionBits>(hn::BitCast(hn::RebindToUnsigned<D>(), shifted)));
  if constexpr (std::is_same_v<Real, float>) {
    return hn::Mul(polynomial(d, hn::Sub(powers, whole), kExp2Terms), scale);
  } else {
    // The logarithm of 2 comes in two parts, so that the first product is exact.
    const auto rest = hn::Sub(hn::Sub(bounded, hn::Mul(whole, hn::Set(d, math::kWideLn2High))),
                              hn::Mul(whole, hn::Set(d, math::kWideLn2Low)));
    return hn::Mul(polynomial(d, rest, kTaylorTerms), scale);
  }
}

template <typename Real>
void exponentiate(const LineBlock& from, const LineBlock& to, const std::byte* peaks, Upcoming upcoming) {
  map_block<Real>(from, to, peaks, peaks,
                  [=](auto d, auto values, auto peak, auto /*same*/, int64_t row, int64_t col) HWY_ATTR {
                    // Only this step has time to wait for memory.
                    prefetch(upcoming.input.at(row, col * int64_t{sizeof(Real)}));
                    prefetch(upcoming.output.at(row, col * int64_t{sizeof(Real)}));

                    return exp_of_gaps(
                        d, hn::Sub(values, hn::Max(peak, hn::Set(d, std::numeric_limits<Real>::lowest()))));
                  });
}

template <typename Real>
void scale_lines(const LineBlock& block, const std::byte* factors) {
  map_block<Real>(block, block, factors, factors,
                  [](auto /*d*/, auto values, auto factor, auto... /*unused*/)
                      HWY_ATTR { return hn::Mul(values, factor); });
}

template <typename Real>
void subtract_from_lines(const LineBlock& from, const LineBlock& to, const std::byte* peaks,
                         const std::byte* logs) {
  map_block<Real>(from, to, peaks, logs,
                  [](auto /*d*/, auto values, auto peak, auto log, auto... /*unused*/)
                      HWY_ATTR { return hn::Sub(hn::Sub(values, peak), log); });
}

template <typename Real>
void invert_sums(std::byte* sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i) as<Real>(sums)[i] = 1 / as<Real>(sums)[i];
}

/// If a sum is 0 or NaN, its line is NaN whatever this gives.
template <typename Real>
void take_logarithms(std::byte* sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i) as<Real>(sums)[i] = math::logarithm(as<Real>(sums)[i]);
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
