// The arithmetic of sampling, which every back end repeats bit for bit. It uses only +, -, * and /, each
// rounded on its own, and sums are of integers, so no order of work can change a result.
//
// A row's result is defined as follows. Settings are read as doubles, and top_k as an int64.
// 1. The candidates are the allowed tokens whose logit is not -inf. If there is none, or an allowed logit is
//    NaN or +inf, the row gives token -1, kNoLogprob, and only -inf.
// 2. They are ranked by their logits as given, largest first, with ties to the lower index. The zeros tie.
// 3. At temperature 0 the first is kept, with its logit unchanged and a logprob of 0. Otherwise each has the
//    integer weight RowScale::weight(logit), which may be 0, and each stage keeps a prefix of the ranking:
//    - if top_k > 0, the first top_k;
//    - if top_p < 1, the shortest one whose weight is at least top_p_target(top_p, the weight kept so far);
//    - if min_p > 0, those with RowScale::log_ratio(logit) >= portable_log(min_p).
// 4. With `total` the weight of the kept tokens, the token drawn is the first in index order at which their
//    running weight exceeds uniform_target(uniform, total). Its logprob is RowScale::logprob(logit, total).
//    filter_logits gives scaled_logit(logit, temperature) for each kept token.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "tadpole/half.h"

namespace tadpole {

/// The best token weighs 2^40. A row's total then fits 64 bits, and its roundings stay under 1e-5 of it.
inline constexpr int kWeightBits = 40;
inline constexpr int64_t kMaxVocabulary = (int64_t{1} << (64 - kWeightBits)) - 1;

inline constexpr float kNoLogprob = std::bit_cast<float>(0x7FC0'0000U);

enum class Setting : uint8_t { kUniform, kTemperature, kTopP, kMinP, kRepetition, kFrequency, kPresence };

constexpr bool in_range(Setting setting, double value) {
  switch (setting) {
    case Setting::kUniform:
      return value >= 0 && value < 1;
    case Setting::kTemperature:
      return value >= 0 && value <= std::numeric_limits<double>::max();
    case Setting::kTopP:
      return value > 0 && value <= 1;
    case Setting::kMinP:
      return value >= 0 && value <= 1;
    case Setting::kRepetition:
      return value > 0;
    case Setting::kFrequency:
    case Setting::kPresence:
      return value == value;
  }
  return false;
}

/// The type in which logits of type T are compared.
template <typename T>
using LogitReal = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// The natural logarithm of a positive finite number, within 1e-15 relative, and 0 for 1.
constexpr double portable_log(double value) {
  const bool is_tiny = value < std::numeric_limits<double>::min();
  const auto bits = std::bit_cast<int64_t>(is_tiny ? value * 0x1p64 : value);
  // The mantissa lands between the square roots of 1/2 and 2, where the series of atanh is short.
  const int64_t power = (bits - 0x3FE6'A09E'667F'3BCD) >> 52;
  const auto mantissa = std::bit_cast<double>(bits - power * (int64_t{1} << 52));
  const double s = (mantissa - 1) / (mantissa + 1);
  double series = 0;
  for (int term = 19; term >= 1; term -= 2) series = series * (s * s) + 1.0 / term;
  return static_cast<double>(power - (is_tiny ? 64 : 0)) * 0.6931471805599453 + 2 * s * series;
}

/// Any power of two below this one weighs 0.
inline constexpr float kLowestPower = -(kWeightBits + 2);

/// Adding this rounds a power to an integer, and leaves that integer plus kWeightBits in the lowest bits.
inline constexpr float kPowerRounder = 0x1.8p23F + kWeightBits;

/// The terms of a polynomial that gives 2^f for f in [-1/2, 1/2], within 2e-7 relative.
inline constexpr float kExp2Term1 = 0.693147F;
inline constexpr float kExp2Term2 = 0.24022242F;
inline constexpr float kExp2Term3 = 0.055507336F;
inline constexpr float kExp2Term4 = 0.009671513F;
inline constexpr float kExp2Term5 = 0.0013264727F;

/// 2^(kWeightBits + power) for a power of at most 0, rounded to the nearest integer, with ties to even.
constexpr uint64_t weight_of_power(float power) {
  const float bounded = power > kLowestPower ? power : kLowestPower;
  const float shifted = bounded + kPowerRounder;
  const float f = bounded - (shifted - kPowerRounder);
  const float fraction =
      ((((kExp2Term5 * f + kExp2Term4) * f + kExp2Term3) * f + kExp2Term2) * f + kExp2Term1) * f + 1;
  const auto weight =
      std::bit_cast<float>(std::bit_cast<uint32_t>(fraction) + (std::bit_cast<uint32_t>(shifted) << 23));
  return static_cast<uint64_t>(static_cast<int64_t>(weight < 0x1p23F ? weight + 0x1p23F - 0x1p23F : weight));
}

/// Whether float32 arithmetic serves at this temperature, with no overflow or underflow that matters.
constexpr bool is_ordinary(double temperature) {
  return temperature >= 0x1p-60 && temperature <= 0x1p60;
}

/// Turns a row's logits into weights. `Real` is a LogitReal.
template <typename Real>
struct RowScale {
  static constexpr double kLog2E = 1.4426950408889634;

  /// `best_logit` is finite, and `row_temperature` is above 0.
  constexpr RowScale(Real best_logit, double row_temperature)
      : best(best_logit),
        temperature(row_temperature),
        factor(std::is_same_v<Real, float> && is_ordinary(temperature)
                   ? static_cast<float>(kLog2E / temperature)
                   : 0) {}

  /// The logarithm of a token's probability over the best one's. It never falls as the logit rises.
  constexpr double log_ratio(Real logit) const {
    const double gap = static_cast<double>(logit) - static_cast<double>(best);
    if (gap >= std::numeric_limits<double>::lowest()) return gap / temperature;
    return (static_cast<double>(logit) / 2 - static_cast<double>(best) / 2) / temperature * 2;
  }

  /// `logit` is at most the best one, and may be -inf.
  constexpr uint64_t weight(Real logit) const {
    if (factor != 0) return weight_of_power(static_cast<float>(logit - best) * factor);
    const double power = log_ratio(logit) * kLog2E;
    return power > kLowestPower ? weight_of_power(static_cast<float>(power)) : 0;
  }

  constexpr float logprob(Real logit, uint64_t total) const {
    const double share = static_cast<double>(total) / static_cast<double>(uint64_t{1} << kWeightBits);
    // Adding 0 gives the same zero whichever zero was taken as the best logit.
    return static_cast<float>(log_ratio(logit) - portable_log(share) + 0.0);
  }

  Real best;
  double temperature;
  float factor;  ///< From a gap between logits to a power of two, or 0 if that takes doubles.
};

/// The weight that a nucleus must reach, in 1..total. `top_p` is below 1.
constexpr uint64_t top_p_target(double top_p, uint64_t total) {
  const double share = top_p * static_cast<double>(total);
  const auto whole = static_cast<uint64_t>(share);
  const uint64_t target = whole + (static_cast<double>(whole) < share ? 1 : 0);
  return target < total ? target : total;
}

/// The running weight that the token drawn must exceed, in 0..total - 1.
constexpr uint64_t uniform_target(double uniform, uint64_t total) {
  const auto target = static_cast<uint64_t>(uniform * static_cast<double>(total));
  return target < total ? target : total - 1;
}

template <typename T>
constexpr LogitReal<T> largest_logit() {
  if constexpr (std::is_same_v<T, Float16>) return 65504.0F;
  if constexpr (std::is_same_v<T, BFloat16>) return 0x1.FEp127F;
  return std::numeric_limits<LogitReal<T>>::max();
}

/// A finite logit over a temperature, saturated to the range of T.
template <typename T>
constexpr T scaled_logit(T logit, double temperature) {
  using Real = LogitReal<T>;
  if (temperature == 0) return logit;
  const auto real = static_cast<Real>(logit);
  const double scaled = is_ordinary(temperature) ? static_cast<double>(real / static_cast<Real>(temperature))
                                                 : static_cast<double>(real) / temperature;
  const auto limit = static_cast<double>(largest_logit<T>());
  return static_cast<T>(static_cast<Real>(scaled > limit ? limit : scaled < -limit ? -limit : scaled));
}

/// The logit of a token that the history holds `count` times, at least once. A NaN logit keeps its bits.
template <typename T>
constexpr T penalized_logit(T logit, int64_t count, double repetition, double frequency, double presence) {
  const auto value = static_cast<double>(static_cast<LogitReal<T>>(logit));
  if (value != value) return logit;
  // A zero stays one under an infinite repetition penalty.
  const double repeated = value > 0 ? value / repetition : value < 0 ? value * repetition : value;
  const double result = repeated - (static_cast<double>(count) * frequency + presence);
  // Processors differ in the NaN that they make of inf - inf.
  return static_cast<T>(result != result ? kNoLogprob : static_cast<LogitReal<T>>(result));
}

}  // namespace tadpole
