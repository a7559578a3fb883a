#include "helpers/cpu/sampling/logit_kernels.h"

#include <bit>

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/sampling/logit_kernels.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/mask/compress-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename Real>
constexpr Real kDropped = -std::numeric_limits<Real>::infinity();

/// The logits that one comparison with the floor can skip.
template <typename Real>
constexpr int64_t kGroup = 4 * kLanes<Real>;

constexpr uintptr_t kPrefetchBytes = 2048;

/// Into the second-level cache. The address need not be valid.
HWY_INLINE void prefetch_far(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

/// Calls visit(group, position, each lane's largest) for each group with a logit that reaches the floor. The
/// last is padded with -inf.
template <typename Real, typename Visit>
HWY_INLINE void for_each_group(const Real* logits, int64_t count, Real floor, const Visit& visit) {
  const hn::ScalableTag<Real> d;
  const auto floors = hn::Set(d, floor);
  Real padded[kGroup<Real>];
  for (int64_t i = 0; i < count; i += kGroup<Real>) {
    const Real* group = logits + i;
    if (HWY_UNLIKELY(count - i < kGroup<Real>)) {
      for (int64_t n = 0; n < kGroup<Real>; n += kLanes<Real>)
        hn::StoreU(hn::Set(d, kDropped<Real>), d, padded + n);
      std::memcpy(padded, group, static_cast<size_t>(count - i) * sizeof(Real));
      group = padded;
    }
    const auto at = [&](int64_t n) HWY_ATTR { return hn::LoadU(d, group + n * kLanes<Real>); };
    const auto largest = hn::Max(hn::Max(at(0), at(1)), hn::Max(at(2), at(3)));
    if (!hn::AllFalse(d, hn::Ge(largest, floors))) visit(group, i, largest);
  }
}

template <typename Real>
void allow(Real* to, const Real* from, int64_t count, const uint64_t* words) {
  const hn::ScalableTag<Real> d;
  int64_t i = 0;
  for (; i + 64 <= count; i += 64) {
    const uint64_t word = words[i / 64];
    prefetch_bytes(reinterpret_cast<uintptr_t>(from + i) + kPrefetchBytes, 64 * sizeof(Real));
#pragma GCC unroll 4
    for (int64_t n = 0; n < 64; n += kLanes<Real>) {
      const uint64_t bits = word >> n;
      const auto allowed = hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
      hn::StoreU(hn::IfThenElse(allowed, hn::LoadU(d, from + i + n), hn::Set(d, kDropped<Real>)), d,
                 to + i + n);
    }
  }
#pragma GCC unroll 1
  for (; i < count; ++i) to[i] = (words[i / 64] >> (i % 64) & 1) != 0 ? from[i] : kDropped<Real>;
}

/// weight_of_power before it is rounded, for powers of at least kLowestPower. Fusing changes the last bits.
template <bool Fused, class D>
HWY_INLINE hn::Vec<D> unrounded_weights(D d, hn::Vec<D> powers) {
  const hn::RebindToUnsigned<D> bits;
  const auto shifted = hn::Add(powers, hn::Set(d, kPowerRounder));
  const auto f = hn::Sub(powers, hn::Sub(shifted, hn::Set(d, kPowerRounder)));
  auto sum = hn::Set(d, kExp2Term5);
#pragma GCC unroll 5
  for (const float term : {kExp2Term4, kExp2Term3, kExp2Term2, kExp2Term1, 1.0F})
    sum = Fused ? hn::MulAdd(sum, f, hn::Set(d, term)) : hn::Add(hn::Mul(sum, f), hn::Set(d, term));
  return hn::BitCast(d, hn::Add(hn::BitCast(bits, sum), hn::ShiftLeft<23>(hn::BitCast(bits, shifted))));
}

/// Adds up weight_of_power in 32-bit lanes, since few targets convert floats to 64-bit integers. Each weight
/// is split into a multiple of 2^20 and a rest, and adding a large constant leaves either in a float's low
/// bits.
template <class D>
class WeightSum {
 public:
  /// So many weights cannot overflow a part.
  static constexpr int64_t kMaxCount = 1024;

  HWY_INLINE WeightSum() : highs_(hn::Zero(Bits())), lows_(hn::Zero(Bits())) {}

  /// The powers are at least kLowestPower.
  HWY_INLINE void add(hn::Vec<D> powers) {
    const D d;
    const auto weights = unrounded_weights<false>(d, powers);
    const auto high = hn::Add(weights, hn::Set(d, kHighRounder));
    const auto rest = hn::Sub(weights, hn::Sub(high, hn::Set(d, kHighRounder)));
    highs_ = hn::Add(highs_, hn::BitCast(Bits(), high));
    lows_ = hn::Add(lows_, hn::BitCast(Bits(), hn::Add(rest, hn::Set(d, kLowRounder))));
    ++count_;
  }

  HWY_INLINE uint64_t total() const {
    return static_cast<uint64_t>(part(highs_, kHighRounder) * (1 << 20) + part(lows_, kLowRounder));
  }

 private:
  using Bits = hn::RebindToUnsigned<D>;

  static constexpr float kHighRounder = 0x1.8p43F;
  static constexpr float kLowRounder = 0x1.8p23F;

  HWY_INLINE int64_t part(hn::Vec<Bits> sums, float rounder) const {
    // The constants go first, since the sum across lanes is signed and must not wrap.
    const hn::RebindToSigned<D> d;
    const auto parts = hn::Sub(sums, hn::Set(Bits(), count_ * std::bit_cast<uint32_t>(rounder)));
    return hn::GetLane(hn::SumOfLanes(d, hn::BitCast(d, parts)));
  }

  hn::Vec<Bits> highs_;
  hn::Vec<Bits> lows_;
  uint32_t count_ = 0;  ///< Of vectors.
};

/// Whether the vectors' arithmetic is RowScale's. Only extreme temperatures and logits need the other kind.
template <typename Real>
bool has_plain_powers(const RowScale<Real>& scale) {
  return std::is_same_v<Real, float> ? scale.factor != 0 : static_cast<double>(scale.best) < 0x1p900;
}

/// The powers of a vector of logits, as floats. Those below the floor get kLowestPower, which weighs 0.
template <class D, typename Real>
HWY_INLINE auto powers_of(D d, const Real* logits, Real floor, const RowScale<Real>& scale) {
  const auto values = hn::LoadU(d, logits);
  const auto gaps = hn::Sub(values, hn::Set(d, scale.best));
  const auto bounded = [&](auto powers) HWY_ATTR {
    const auto lowest = hn::Set(d, kLowestPower);
    return hn::IfThenElse(hn::Ge(values, hn::Set(d, floor)), hn::Max(powers, lowest), lowest);
  };
  if constexpr (std::is_same_v<Real, float>) {
    return bounded(hn::Mul(gaps, hn::Set(d, scale.factor)));
  } else {
    const auto ratios = hn::Div(gaps, hn::Set(d, scale.temperature));
    return hn::DemoteTo(hn::Rebind<float, D>(), bounded(hn::Mul(ratios, hn::Set(d, RowScale<Real>::kLog2E))));
  }
}

template <typename Real>
uint64_t weigh(const Real* logits, int64_t count, Real floor, const RowScale<Real>& shared_scale) {
  const hn::ScalableTag<Real> d;
  const hn::Rebind<float, decltype(d)> floats;
  using Sum = WeightSum<std::remove_const_t<decltype(floats)>>;
  const RowScale<Real> scale = shared_scale;
  uint64_t total = 0;
  if (!has_plain_powers(scale)) {
    for (int64_t i = 0; i < count; ++i) total += logits[i] >= floor ? scale.weight(logits[i]) : 0;
    return total;
  }
  for (int64_t done = 0; done < count; done += Sum::kMaxCount) {
    Sum sum;
    for_each_group(logits + done, std::min(Sum::kMaxCount, count - done), floor,
                   [&](const Real* group, auto... /*unused*/) HWY_ATTR {
#pragma GCC unroll 4
                     for (int64_t n = 0; n < kGroup<Real>; n += kLanes<Real>)
                       sum.add(powers_of(d, group + n, floor, scale));
                   });
    total += sum.total();
  }
  return total;
}

template <typename Real>
void weigh_each(float* weights, const Real* logits, int64_t count, Real floor,
                const RowScale<Real>& shared_scale) {
  const RowScale<Real> scale = shared_scale;
  if (!has_plain_powers(scale)) {
    for (int64_t i = 0; i < count; ++i)
      weights[i] = logits[i] >= floor ? static_cast<float>(scale.weight(logits[i])) : 0;
    return;
  }
  for_each_vector<Real>(count, [&](auto d, int64_t i) HWY_ATTR {
    const hn::Rebind<float, decltype(d)> floats;
    const auto unrounded = unrounded_weights<false>(floats, powers_of(d, logits + i, floor, scale));
    const auto whole = hn::Set(floats, 0x1p23F);
    const auto rounded = hn::Sub(hn::Add(unrounded, whole), whole);
    const auto weight = hn::IfThenElse(hn::Lt(unrounded, whole), rounded, unrounded);
    // A dropped token must weigh 0 even if the caller's thread rounds upwards.
    hn::StoreU(hn::IfThenZeroElse(hn::Lt(unrounded, hn::Set(floats, 0.5F)), weight), floats, weights + i);
  });
}

/// Each lane counts the logits that beat its own, which takes no branch.
template <typename Real>
uint64_t best_of_few(const Real* logits, int64_t count, int64_t k) {
  uint64_t best = 0;
  uint64_t numbers = 0;
  for_each_vector<Real>(count, [&](auto d, int64_t i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> integers;
    using Integer = hn::TFromD<decltype(integers)>;
    const auto own = hn::LoadU(d, logits + i);
    const auto positions = hn::Iota(integers, static_cast<Integer>(i));
    auto places = hn::Zero(integers);
    for (int64_t n = 0; n < count; ++n) {
      const auto other = hn::Set(d, logits[n]);
      const auto is_before = hn::RebindMask(d, hn::Lt(hn::Set(integers, static_cast<Integer>(n)), positions));
      const auto beats = hn::Or(hn::Gt(other, own), hn::And(is_before, hn::Eq(other, own)));
      places = hn::Sub(places, hn::BitCast(integers, hn::VecFromMask(d, beats)));
    }
    best |= bits_of(integers, hn::Lt(places, hn::Set(integers, static_cast<Integer>(k)))) << i;
    numbers |= bits_of(d, hn::Eq(own, own)) << i;
  });
  const int64_t first_nan = lowest_one(~numbers);
  return first_nan < count ? uint64_t{1} << first_nan : best;
}

/// Appends a group's likely logits. Few groups have any, and those have few.
template <typename Real>
HWY_INLINE void list_likely(const Real* group, int64_t position, LikelyLogits<Real>& likely) {
  const hn::ScalableTag<Real> d;
  uint64_t bits = 0;
  for (int64_t n = 0; n < kGroup<Real>; n += kLanes<Real>)
    bits |= bits_of(d, hn::Ge(hn::LoadU(d, group + n), hn::Set(d, likely.floor))) << n;
  for (; bits != 0 && likely.count < likely.capacity; bits &= bits - 1) {
    const int lane = std::countr_zero(bits);
    likely.logits[likely.count] = group[lane];
    likely.positions[likely.count++] = static_cast<int32_t>(position + lane);
  }
}

template <typename Real>
double estimate(const Real* logits, int64_t count, Real floor, const RowScale<Real>& scale,
                LikelyLogits<Real>& likely, const Real* next_row) {
  const hn::ScalableTag<Real> d;
  const hn::Rebind<float, decltype(d)> floats;
  const auto best = hn::Set(d, scale.best);
  const auto likely_floor = hn::Set(d, likely.floor);
  const auto factor = hn::Set(d, static_cast<Real>(RowScale<Real>::kLog2E / scale.temperature));
  const auto weights_at = [&](const Real* group, int64_t n) HWY_ATTR {
    const auto gaps = hn::Sub(hn::LoadU(d, group + n * kLanes<Real>), best);
    const auto powers = hn::Max(hn::Mul(gaps, factor), hn::Set(d, kLowestPower));
    if constexpr (std::is_same_v<Real, float>) {
      return unrounded_weights<true>(floats, powers);
    } else {
      return unrounded_weights<true>(floats, hn::DemoteTo(floats, powers));
    }
  };
  // So few terms keep a sum of floats within kEstimateError.
  constexpr int64_t kRun = 16 * kGroup<Real>;
  double total = 0;
  for (int64_t done = 0; done < count; done += kRun) {
    auto sums = hn::Zero(floats);
    for_each_group(
        logits + done, std::min(kRun, count - done), floor,
        [&](const Real* group, int64_t i, auto largest) HWY_ATTR {
          for (uintptr_t byte = 0; next_row != nullptr && byte < kGroup<Real> * sizeof(Real); byte += 64)
            prefetch_far(reinterpret_cast<uintptr_t>(next_row + done + i) + byte);
          if (HWY_UNLIKELY(!hn::AllFalse(d, hn::Ge(largest, likely_floor))) && likely.count < likely.capacity)
            list_likely(group, done + i, likely);
          sums = hn::Add(sums, hn::Add(hn::Add(weights_at(group, 0), weights_at(group, 1)),
                                       hn::Add(weights_at(group, 2), weights_at(group, 3))));
        });
    total += static_cast<double>(hn::GetLane(hn::SumOfLanes(floats, sums)));
  }
  return total;
}

template <typename Real>
int64_t between(Real* to, const Real* from, int64_t count, Real floor, Real ceiling) {
  const hn::ScalableTag<Real> d;
  const hn::RebindToUnsigned<decltype(d)> words;
  int64_t packed = 0;
  for_each_group(from, count, floor, [&](const Real* group, auto... /*unused*/) HWY_ATTR {
#pragma GCC unroll 4
    for (int64_t n = 0; n < kGroup<Real>; n += kLanes<Real>) {
      const auto values = hn::LoadU(d, group + n);
      const uint64_t bits =
          bits_of(d, hn::And(hn::Ge(values, hn::Set(d, floor)), hn::Lt(values, hn::Set(d, ceiling))));
      hn::StoreU(hn::BitCast(d, compress_lanes(words, hn::BitCast(words, values), bits)), d, to + packed);
      packed += count_ones(bits);
    }
  });
  return packed;
}

template <typename Real>
void divide(Real* to, const Real* from, int64_t count, Real floor, Real divisor, Real limit) {
  for_each_vector<Real>(count, [=](auto d, int64_t i) HWY_ATTR {
    const auto values = hn::LoadU(d, from + i);
    const auto scaled =
        hn::Min(hn::Max(hn::Div(values, hn::Set(d, divisor)), hn::Set(d, -limit)), hn::Set(d, limit));
    hn::StoreU(hn::IfThenElse(hn::Ge(values, hn::Set(d, floor)), scaled, hn::Set(d, kDropped<Real>)), d,
               to + i);
  });
}

template <typename Real>
constexpr LogitKernels<Real> kKernels{allow<Real>,       weigh<Real>,   weigh_each<Real>, estimate<Real>,
                                      best_of_few<Real>, between<Real>, divide<Real>};

LogitKernels<float> float_kernels() {
  return kKernels<float>;
}

LogitKernels<double> double_kernels() {
  return kKernels<double>;
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
LogitKernels<float> logit_kernels() {
  return TADPOLE_DISPATCH(float_kernels)();
}

template <>
LogitKernels<double> logit_kernels() {
  return TADPOLE_DISPATCH(double_kernels)();
}

}  // namespace tadpole::kernels
#endif
