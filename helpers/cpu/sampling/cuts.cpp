#include "helpers/cpu/sampling/cuts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace tadpole::cpu {
namespace {

/// For fewer logits, finding a floor costs more than it saves.
constexpr int64_t kMinFloored = 512;

template <typename Real>
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

template <typename Real>
Real next_above(Real value) {
  const Real next = std::nextafter(value, kInfinity<Real>);
  // A caller's thread may have told the processor to read subnormal numbers as 0.
  return next > value ? next : std::numeric_limits<Real>::min();
}

/// A floor below which each of `count` logits weighs at most `weight`.
template <typename Real>
Real light_floor(const RowScale<Real>& scale, int64_t count, uint64_t weight) {
  if (count < kMinFloored) return std::numeric_limits<Real>::lowest();
  // The margin is far more than the error of a weight, and anything under a half rounds to 0.
  const double bound = 0.99 * std::max(static_cast<double>(weight), 0.5);
  return least_logit(scale, std::min(portable_log(std::ldexp(bound, -kWeightBits)), 0.0));
}

/// The median of three logits, or of three such medians. Their places are random, so no order is slow.
template <typename Real>
Real choose_pivot(const Real* logits, int64_t count, uint64_t& random) {
  const auto median_of = [](const auto& draw) {
    const Real a = draw();
    const Real b = draw();
    return std::clamp(draw(), std::min(a, b), std::max(a, b));
  };
  const auto any = [&] {
    random = random * 6364136223846793005U + 1442695040888963407U;
    return logits[(random >> 32) * static_cast<uint64_t>(count) >> 32];
  };
  const auto median = [&] { return median_of(any); };
  return count < kMinFloored ? median() : median_of(median);
}

/// The position after the first `wanted` logits that equal `value`.
template <typename Real>
int64_t end_of_ties(const kernels::LogitKernels<Real>& kernels, std::span<const Real> logits, Real value,
                    int64_t wanted, Real* work) {
  constexpr int64_t kStride = 512;
  const Real above = next_above(value);
  int64_t end = 0;
  for (; end + kStride < std::ssize(logits); end += kStride) {
    const int64_t ties = kernels.between(work, &logits[end], kStride, value, above);
    if (ties >= wanted) break;
    wanted -= ties;
  }
  for (; end < std::ssize(logits) && wanted > 0; ++end) wanted -= logits[end] == value ? 1 : 0;
  return end;
}

}  // namespace

template <typename Real>
Real least_logit(const RowScale<Real>& scale, double log_ratio) {
  // This bisects integers that are ordered as the floats are.
  using Key = std::conditional_t<sizeof(Real) == 4, int32_t, int64_t>;
  const auto flip = [](Key key) { return key < 0 ? key ^ std::numeric_limits<Key>::max() : key; };
  Key low = flip(std::bit_cast<Key>(std::numeric_limits<Real>::lowest()));
  Key high = flip(std::bit_cast<Key>(scale.best));
  while (low < high) {
    const Key middle = std::midpoint(low, high);
    if (scale.log_ratio(std::bit_cast<Real>(flip(middle))) >= log_ratio) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::bit_cast<Real>(flip(high));
}

template <typename Real>
Real weightless_floor(const RowScale<Real>& scale, int64_t count) {
  return light_floor(scale, count, 0);
}

template <typename Real>
Cut<Real> nucleus_cut(const kernels::LogitKernels<Real>& kernels, std::span<const Real> logits,
                      const RowScale<Real>& scale, double top_p, Real* work) {
  constexpr Real kLowest = std::numeric_limits<Real>::lowest();
  const int64_t length = std::ssize(logits);
  const uint64_t total = kernels.weigh(logits.data(), length, weightless_floor(scale, length), scale);
  uint64_t missing = top_p_target(top_p, total);

  // All the logits that weigh no more than an equal share of the spare weight can be spared together. In a
  // peaked row they are nearly all.
  const Real floor = light_floor(scale, length, (total - missing) / static_cast<uint64_t>(length));
  Real* open = work;
  Real* better = work + length + kernels::kLogitSlack;
  int64_t count = kernels.between(open, logits.data(), length, floor, kInfinity<Real>);

  // This is quickselect by weight. The cut lies among the `open` logits, which must supply the missing
  // weight.
  Cut<Real> cut{.floor = scale.best};
  for (uint64_t random = total; count > 0;) {
    cut.floor = choose_pivot(open, count, random);
    cut.above = next_above(cut.floor);
    const int64_t better_count = kernels.between(better, open, count, cut.above, kInfinity<Real>);
    const uint64_t better_weight = kernels.weigh(better, better_count, kLowest, scale);
    if (better_weight >= missing) {
      std::swap(open, better);
      count = better_count;
      continue;
    }
    missing -= better_weight;
    const int64_t worse_count = kernels.between(open, open, count, kLowest, cut.floor);
    const auto ties = static_cast<uint64_t>(count - better_count - worse_count);
    const uint64_t each = scale.weight(cut.floor);
    if (ties * each >= missing) {
      const uint64_t wanted = (missing - 1) / each + 1;
      if (wanted < ties)
        cut.ties_end = end_of_ties(kernels, logits, cut.floor, static_cast<int64_t>(wanted), work);
      break;
    }
    missing -= ties * each;
    count = worse_count;
  }
  return cut;
}

template float least_logit(const RowScale<float>&, double);
template double least_logit(const RowScale<double>&, double);
template float weightless_floor(const RowScale<float>&, int64_t);
template double weightless_floor(const RowScale<double>&, int64_t);
template Cut<float> nucleus_cut(const kernels::LogitKernels<float>&, std::span<const float>,
                                const RowScale<float>&, double, float*);
template Cut<double> nucleus_cut(const kernels::LogitKernels<double>&, std::span<const double>,
                                 const RowScale<double>&, double, double*);

}  // namespace tadpole::cpu
