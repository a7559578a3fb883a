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

/// With more heavy logits than this, the cut is seldom far enough from the next for an estimate to settle it.
constexpr int64_t kMaxEstimated = 1 << 15;

/// A model's nucleus seldom reaches tokens e^9 times less likely than the best, and few are likelier than
/// that. If those few hold the nucleus, the row need not be read again.
constexpr double kLikelyLogRatio = 9;
constexpr int64_t kMaxLikely = 4096;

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

/// Finds the shortest best-first run of a row's logits that reaches a weight.
template <typename Real>
class NucleusSearch {
 public:
  struct Run {
    Cut<Real> cut;
    uint64_t weight = 0;
  };

  NucleusSearch(const kernels::LogitKernels<Real>& kernels, std::span<const Real> logits,
                const RowScale<Real>& scale, Real* work)
      : kernels_(kernels),
        logits_(logits),
        scale_(scale),
        open_(work),
        better_(work + logits.size() + kernels::kLogitSlack) {}

  /// Lists the logits that the run may need if it can leave out the weight `spare`, and returns their number.
  /// Those that weigh no more than an equal share of it can all go, and in a peaked row they are nearly all.
  int64_t list_heavy(uint64_t spare) {
    const Real floor = light_floor(scale_, std::ssize(logits_), spare / logits_.size());
    return kernels_.between(open_, logits_.data(), std::ssize(logits_), floor, kInfinity<Real>);
  }

  /// Quickselect by weight, which uses up the `count` listed logits. The cut always lies among the open ones.
  Run select(int64_t count, uint64_t target) {
    constexpr Real kLowest = std::numeric_limits<Real>::lowest();
    Run run{.cut = {.floor = scale_.best}};
    Cut<Real>& cut = run.cut;
    for (uint64_t random = target; count > 0 && run.weight < target;) {
      cut.floor = choose_pivot(open_, count, random);
      cut.above = next_above(cut.floor);
      const int64_t better_count = kernels_.between(better_, open_, count, cut.above, kInfinity<Real>);
      const uint64_t better_weight = kernels_.weigh(better_, better_count, kLowest, scale_);
      if (run.weight + better_weight >= target) {
        std::swap(open_, better_);
        count = better_count;
        continue;
      }
      run.weight += better_weight;
      const int64_t worse_count = kernels_.between(open_, open_, count, kLowest, cut.floor);
      const auto ties = static_cast<uint64_t>(count - better_count - worse_count);
      const uint64_t each = scale_.weight(cut.floor);
      const uint64_t taken = each == 0 ? ties : std::min(ties, (target - run.weight - 1) / each + 1);
      if (taken < ties) cut.ties_end = end_of_ties(cut, static_cast<int64_t>(taken));
      run.weight += taken * each;
      count = worse_count;
    }
    return run;
  }

 private:
  /// The position after the first `wanted` logits that equal the cut's floor.
  int64_t end_of_ties(const Cut<Real>& cut, int64_t wanted) const {
    constexpr int64_t kStride = 512;
    int64_t end = 0;
    for (; end + kStride < std::ssize(logits_); end += kStride) {
      const int64_t ties = kernels_.between(better_, &logits_[end], kStride, cut.floor, cut.above);
      if (ties >= wanted) break;
      wanted -= ties;
    }
    for (; end < std::ssize(logits_) && wanted > 0; ++end) wanted -= logits_[end] == cut.floor ? 1 : 0;
    return end;
  }

  const kernels::LogitKernels<Real>& kernels_;
  std::span<const Real> logits_;
  RowScale<Real> scale_;
  Real* open_;
  Real* better_;
};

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
KeptTokens<Real> nucleus_of(const kernels::LogitKernels<Real>& kernels, KeptTokens<Real> kept, double top_p,
                            Real* work, const Real* next_row) {
  const std::span<const Real> logits = kept.logits;
  const RowScale<Real>& scale = kept.scale;
  const auto cut_at = [&](const Cut<Real>& cut) { return KeptTokens<Real>{logits, kept.tokens, cut, scale}; };
  const int64_t length = std::ssize(logits);
  const Real weightless = weightless_floor(scale, length);
  const auto exact_total = [&] { return kernels.weigh(logits.data(), length, weightless, scale); };
  NucleusSearch<Real> search(kernels, logits, scale, work);

  if (length >= kMinFloored && is_ordinary(scale.temperature)) {
    // The likely logits lie at the end of `work`, clear of a search among them.
    const int64_t capacity = std::min(length / 16, kMaxLikely);
    kernels::LikelyLogits<Real> likely{
        .floor = std::max(weightless, scale.best - static_cast<Real>(kLikelyLogRatio * scale.temperature)),
        .logits = work + 2 * (length - capacity),
        .positions = reinterpret_cast<int32_t*>(work + 2 * length - capacity),
        .capacity = capacity};
    const double estimate = kernels.estimate(logits.data(), length, weightless, scale, likely, next_row);
    // If the least and the most that the total can be give one cut, the light tokens need no exact weights.
    const double error = estimate * kernels::kEstimateError + static_cast<double>(length);
    const auto is_settled = [&](uint64_t weight) {
      return static_cast<double>(weight) > top_p * (estimate + error);
    };
    const auto least = static_cast<uint64_t>(estimate - error);
    const uint64_t target = top_p_target(top_p, least);
    if (likely.count < capacity) {
      const std::span<const Real> few(likely.logits, likely.count);
      std::ranges::copy(few, work);
      const auto [cut, weight] = NucleusSearch<Real>(kernels, few, scale, work).select(likely.count, target);
      if (is_settled(weight)) {
        for (int32_t& position : std::span(likely.positions, likely.count))
          position = static_cast<int32_t>(kept.token(position));
        return {few, likely.positions, cut, scale};
      }
    }
    const int64_t count = search.list_heavy(least - target);
    if (count > kMaxEstimated) return cut_at(search.select(count, top_p_target(top_p, exact_total())).cut);
    const auto [cut, weight] = search.select(count, target);
    if (is_settled(weight)) return cut_at(cut);
  }
  const uint64_t total = exact_total();
  const uint64_t target = top_p_target(top_p, total);
  return cut_at(search.select(search.list_heavy(total - target), target).cut);
}

template float least_logit(const RowScale<float>&, double);
template double least_logit(const RowScale<double>&, double);
template float weightless_floor(const RowScale<float>&, int64_t);
template double weightless_floor(const RowScale<double>&, int64_t);
template KeptTokens<float> nucleus_of(const kernels::LogitKernels<float>&, KeptTokens<float>, double, float*,
                                      const float*);
template KeptTokens<double> nucleus_of(const kernels::LogitKernels<double>&, KeptTokens<double>, double,
                                       double*, const double*);

}  // namespace tadpole::cpu
