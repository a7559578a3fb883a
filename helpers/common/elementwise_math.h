// The element-wise functions, written for one element. The CPU's loops vectorise this code and a GPU's
// threads run it, so both give the same bits: each operation is rounded on its own.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "helpers/common/arithmetic.h"

// A loop vectorises only if all that it calls is inlined.
#ifdef __CUDACC__
#define TADPOLE_PER_ELEMENT __host__ __device__ __forceinline__
#else
#define TADPOLE_PER_ELEMENT [[gnu::always_inline]] inline
#endif

namespace tadpole::math {

// The two parts of ln 2. The first has so few bits that its product with an exponent is exact.
inline constexpr float kLn2High = 0x0.B172p0F;
inline constexpr float kLn2Low = 1.4286068e-6F;
inline constexpr double kWideLn2High = 0x1.62E42FEEp-1;
inline constexpr double kWideLn2Low = 0x1.A39EF35793C76p-33;

/// Holds x between a negative and a positive bound, and takes NaN to one of them. The compiler would turn
/// comparisons of floats, or std::min, into branches, and those into many masks.
template <typename Real>
TADPOLE_PER_ELEMENT Real clamped(Real x, Real lowest, Real highest) {
  using Signed = std::conditional_t<sizeof(Real) == 4, int32_t, int64_t>;
  using Unsigned = std::make_unsigned_t<Signed>;
  const auto bits = std::bit_cast<Signed>(x);
  const auto top = std::bit_cast<Signed>(highest);
  const auto below_top = static_cast<Unsigned>(bits < top ? bits : top);
  const auto bottom = std::bit_cast<Unsigned>(lowest);
  return std::bit_cast<Real>(below_top < bottom ? below_top : bottom);
}

/// e^x as fraction * 2^n, for |x| up to 176.
struct SplitExponential {
  TADPOLE_PER_ELEMENT SplitExponential(float x, float bias) {
    // The sum rounds x / ln 2 to the integer n.
    const float rounder = 0x1.8p23F + bias;
    const float shifted = x * 1.442695F + rounder;
    const float n = shifted - rounder;
    const float r = x - n * kLn2High - n * kLn2Low;
    // This polynomial is within 4e-9 of e^r, relative, for |r| up to ln 2 / 2. Its terms go in pairs, which
    // shortens the chain of dependent steps.
    const float square = r * r;
    const float upper = (0.008368735F * r + 0.04166839F) + 0.0013814559F * square;
    fraction = 1 + (r + square * ((0.16666521F * r + 0.49999994F) + upper * square));
    exponent = std::bit_cast<uint32_t>(shifted);
  }

  float fraction;
  uint32_t exponent;  ///< Its lowest 10 bits hold n + bias.
};

/// 2^(exponent - 127) by the lowest 9 bits of `exponent`, and 0 if they are 0.
TADPOLE_PER_ELEMENT float power_of_two(uint32_t exponent) {
  return std::bit_cast<float>(exponent << 23);
}

TADPOLE_PER_ELEMENT float exponential(float x) {
  // 2^n takes two factors, since a float cannot hold it at either end of the range. At the lower bound both
  // are 0, which spares -inf the processor's slow path for underflow.
  const auto [fraction, exponent] = SplitExponential(clamped(x, -176.0F, 89.0F), 2 * 127);
  const float result = fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
  return x != x ? x : result;
}

/// The same steps, with the Taylor series up to the 13th power.
TADPOLE_PER_ELEMENT double exponential(double x) {
  constexpr double kRounder = 0x1.8p52 + 2 * 1023;
  const double bounded = clamped(x, -1418.2, 710.0);
  const double shifted = bounded * 1.4426950408889634 + kRounder;
  const double n = shifted - kRounder;
  const double r = bounded - n * kWideLn2High - n * kWideLn2Low;
  const double square = r * r;
  const double fourth = square * square;
  const double low = (1.0 / 2 + r * (1.0 / 6)) + square * (1.0 / 24 + r * (1.0 / 120));
  const double middle = (1.0 / 720 + r * (1.0 / 5040)) + square * (1.0 / 40320 + r * (1.0 / 362880));
  const double high =
      (1.0 / 3628800 + r * (1.0 / 39916800)) + square * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const double fraction = 1 + (r + square * (low + fourth * (middle + fourth * high)));
  const auto exponent = std::bit_cast<uint64_t>(shifted);
  const double result = fraction * std::bit_cast<double>(exponent / 2 << 52) *
                        std::bit_cast<double>((exponent - exponent / 2) << 52);
  return x != x ? x : result;
}

TADPOLE_PER_ELEMENT float logarithm(float x) {
  using Limits = std::numeric_limits<float>;
  const bool is_tiny = x < Limits::min();
  const auto bits = std::bit_cast<uint32_t>(is_tiny ? x * 0x1p23F : x);
  // The mantissa 1 + f lands between the square roots of 1/2 and 2, where the series of atanh is short.
  const int32_t power = static_cast<int32_t>(bits - 0x3F35'04F3U) >> 23;
  const float f = std::bit_cast<float>(bits - (static_cast<uint32_t>(power) << 23)) - 1;
  const float s = f / (f + 2);
  const float z = s * s;
  const float series = (((2.0F / 9 * z + 2.0F / 7) * z + 2.0F / 5) * z + 2.0F / 3) * z;
  const auto n = static_cast<float>(is_tiny ? power - 23 : power);
  // The first term, 2s, is taken as f - s * f, so that most of it is exact.
  const float result = n * kLn2High + (f - (s * (f - series) - n * kLn2Low));
  const float unless_positive = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  const float if_positive = x == Limits::infinity() ? x : result;
  return x > 0 ? if_positive : unless_positive;
}

/// The same steps, without the signed shift and the conversion of 64 bits that AVX2 lacks.
TADPOLE_PER_ELEMENT double logarithm(double x) {
  using Limits = std::numeric_limits<double>;
  constexpr uint64_t kOne = 0x3FF0'0000'0000'0000;
  const bool is_tiny = x < Limits::min();
  const auto bits = std::bit_cast<uint64_t>(is_tiny ? x * 0x1p52 : x);
  const uint64_t exponent = (bits + (kOne - 0x3FE6'A09E'667F'3BCD)) >> 52;
  const double f = std::bit_cast<double>(bits + kOne - (exponent << 52)) - 1;
  const double s = f / (f + 2);
  const double z = s * s;
  const double square = z * z;
  const double odd =
      2.0 / 3 + square * (2.0 / 7 + square * (2.0 / 11 + square * (2.0 / 15 + square * (2.0 / 19))));
  const double even =
      2.0 / 5 + square * (2.0 / 9 + square * (2.0 / 13 + square * (2.0 / 17 + square * (2.0 / 21))));
  const double series = z * odd + square * even;
  const double n = std::bit_cast<double>(std::bit_cast<uint64_t>(0x1p52) | exponent) -
                   (is_tiny ? 0x1p52 + 1023 + 52 : 0x1p52 + 1023);
  const double result = n * kWideLn2High + (f - (s * (f - series) - n * kWideLn2Low));
  const double unless_positive = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  const double if_positive = x == Limits::infinity() ? x : result;
  return x > 0 ? if_positive : unless_positive;
}

TADPOLE_PER_ELEMENT float sigmoid(float x) {
  // Both sides of the quotient are scaled by 2^64, so that nothing before it is subnormal. At the bound, n is
  // -191 and the power is 0.
  const auto magnitude = std::bit_cast<int32_t>(std::abs(x));
  constexpr auto kBound = std::bit_cast<int32_t>(132.4F);
  const auto [fraction, exponent] =
      SplitExponential(-std::bit_cast<float>(magnitude < kBound ? magnitude : kBound), 127 + 64);
  const float small = fraction * power_of_two(exponent);
  const float result = (x < 0 ? small : 0x1p64F) / (0x1p64F + small);
  return x != x ? x : result;
}

TADPOLE_PER_ELEMENT double sigmoid(double x) {
  const double small = exponential(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

/// Integers wrap.
template <typename T>
TADPOLE_PER_ELEMENT T negative(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(0U - static_cast<std::make_unsigned_t<T>>(x));
  } else {
    return -x;
  }
}

template <typename T>
TADPOLE_PER_ELEMENT T absolute(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(x);
  } else {
    return x > 0 || std::is_unsigned_v<T> ? x : negative(x);
  }
}

/// Integers truncate. Callers refuse a divisor of 0, but another thread may write one, and it must not trap.
template <typename T>
TADPOLE_PER_ELEMENT T quotient(T x, T y) {
  if constexpr (std::is_floating_point_v<T>) {
    return x / y;
  } else if (y == 0 || (std::is_signed_v<T> && y == static_cast<T>(-1))) {
    return negative(x);
  } else if constexpr (std::is_same_v<T, int32_t>) {
    // Only floats divide in vectors. A double has bits enough that rounding never reaches the next integer.
    return static_cast<T>(static_cast<double>(x) / y);
  } else {
    // Many processors divide 32 bits several times as fast as 64.
    if (static_cast<uint64_t>(x | y) <= UINT32_MAX)
      return static_cast<uint32_t>(x) / static_cast<uint32_t>(y);
    return x / y;
  }
}

/// The exact remainder that has the sign of x.
template <typename T>
TADPOLE_PER_ELEMENT T truncated_remainder(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    using Bits = std::common_type_t<std::make_unsigned_t<T>, unsigned>;
    return static_cast<T>(static_cast<Bits>(x) - static_cast<Bits>(quotient(x, y)) * static_cast<Bits>(y));
  } else {
    return std::fmod(x, y);
  }
}

/// Turns a truncated remainder into the one that has the sign of y.
template <typename T>
TADPOLE_PER_ELEMENT T floored(T rest, T y) {
  if constexpr (std::is_unsigned_v<T>) {
    return rest;
  } else if constexpr (std::is_integral_v<T>) {
    // A mask in place of a branch, which would often be mispredicted.
    return static_cast<T>(rest + (y & -static_cast<T>((rest != 0) & ((rest ^ y) < 0))));
  } else {
    return std::copysign(rest * std::copysign(T{1}, y) < 0 ? rest + y : rest, y);
  }
}

template <typename T>
TADPOLE_PER_ELEMENT bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return x != x;  // NOLINT(misc-redundant-expression)
  return false;
}

/// T is float or double, or for kAbs and kNegative an integer.
template <typename T>
TADPOLE_PER_ELEMENT T evaluate(Unary function, T x) {
  if constexpr (std::is_integral_v<T>) {
    return function == Unary::kAbs ? absolute(x) : negative(x);
  } else {
    switch (function) {
      case Unary::kAbs:
        return absolute(x);
      case Unary::kNegative:
        return negative(x);
      case Unary::kExp:
        return exponential(x);
      case Unary::kLog:
        return logarithm(x);
      case Unary::kSqrt:
        return std::sqrt(x);
      case Unary::kSigmoid:
        return sigmoid(x);
    }
    __builtin_unreachable();
  }
}

/// T is float, double or an integer.
template <typename T>
TADPOLE_PER_ELEMENT T evaluate(Arithmetic operation, T x, T y) {
  switch (operation) {
    case Arithmetic::kDivide:
      return quotient(x, y);
    case Arithmetic::kRemainder:
      return floored(truncated_remainder(x, y), y);
    case Arithmetic::kFmod:
      return truncated_remainder(x, y);
    case Arithmetic::kMinimum:
      return is_nan(y) || y < x ? y : x;
    case Arithmetic::kMaximum:
      return is_nan(y) || y > x ? y : x;
    case Arithmetic::kAdd:
    case Arithmetic::kSubtract:
    case Arithmetic::kMultiply:
      break;  // these have kernels of their own
  }
  __builtin_unreachable();
}

}  // namespace tadpole::math
