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

template <typename Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

template <typename Real>
inline constexpr int kFractionBits = std::numeric_limits<Real>::digits - 1;

template <typename T>
TADPOLE_PER_ELEMENT bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return x != x;  // NOLINT(misc-redundant-expression)
  return false;
}

/// Holds x between a negative and a positive bound, and takes NaN to one of them. The compiler would turn
/// comparisons of floats, or std::min, into branches, and those into many masks.
template <typename Real>
TADPOLE_PER_ELEMENT Real clamped(Real x, Real lowest, Real highest) {
  using Unsigned = BitsOf<Real>;
  using Signed = std::make_signed_t<Unsigned>;
  const auto bits = std::bit_cast<Signed>(x);
  const auto top = std::bit_cast<Signed>(highest);
  const auto below_top = static_cast<Unsigned>(bits < top ? bits : top);
  const auto bottom = std::bit_cast<Unsigned>(lowest);
  return std::bit_cast<Real>(below_top < bottom ? below_top : bottom);
}

/// e^x as fraction * 2^n.
template <typename Real>
struct SplitExponential {
  Real fraction;
  BitsOf<Real> exponent;  ///< Its lowest bits hold n + bias.
};

/// For |x| up to 176.
TADPOLE_PER_ELEMENT SplitExponential<float> split_exponential(float x, float bias) {
  // The sum rounds x / ln 2 to the integer n.
  const float rounder = 0x1.8p23F + bias;
  const float shifted = x * 1.442695F + rounder;
  const float n = shifted - rounder;
  const float r = x - n * kLn2High - n * kLn2Low;
  // This polynomial is within 4e-9 of e^r, relative, for |r| up to ln 2 / 2. Its terms go in pairs, which
  // shortens the chain of dependent steps.
  const float square = r * r;
  const float upper = (0.008368735F * r + 0.04166839F) + 0.0013814559F * square;
  return {1 + (r + square * ((0.16666521F * r + 0.49999994F) + upper * square)),
          std::bit_cast<uint32_t>(shifted)};
}

/// For |x| up to 1419.
TADPOLE_PER_ELEMENT SplitExponential<double> split_exponential(double x, double bias) {
  const double rounder = 0x1.8p52 + 1 + bias;
  const double shifted = x * 1.4426950408889634 + rounder;
  const double n = shifted - rounder;
  const double r = x - n * kWideLn2High - n * kWideLn2Low;
  // The quotient of these is tanh(r / 2). It takes far fewer terms than a polynomial for e^r, and the divider
  // works beside the other units.
  const double z = r * r;
  const double odd = r * ((z + 420.29256047023387) * z + 15132.289215726669);
  const double even = (30.01462337328548 * z + 3362.6333235614934) * z + 2 * 15132.289215726669;
  // The fraction is half of e^r, for which the rounder has 1 more.
  return {0.5 + odd / (even - odd), std::bit_cast<uint64_t>(shifted)};
}

/// The number whose biased exponent is the lowest bits of `exponent`, and 0 if they are 0.
template <typename Real>
TADPOLE_PER_ELEMENT Real power_of_two(BitsOf<Real> exponent) {
  return std::bit_cast<Real>(exponent << kFractionBits<Real>);
}

template <typename Real>
TADPOLE_PER_ELEMENT Real exponential(Real x) {
  // 2^n takes two factors, since Real cannot hold it at either end of the range. At the lower bound both
  // are 0, which spares -inf the processor's slow path for underflow.
  constexpr bool kIsWide = sizeof(Real) == 8;
  const auto [fraction, exponent] = split_exponential(
      clamped<Real>(x, kIsWide ? -1418.9 : -176, kIsWide ? 710 : 89), Real{kIsWide ? 2 * 1023 : 2 * 127});
  const Real result =
      fraction * power_of_two<Real>(exponent / 2) * power_of_two<Real>(exponent - exponent / 2);
  return is_nan(x) ? x : result;
}

/// Below this magnitude, e^x is a normal number.
template <typename Real>
inline constexpr Real kModerate = sizeof(Real) == 4 ? 87 : 708;

/// The same bits in fewer steps, for |x| below kModerate.
template <typename Real>
TADPOLE_PER_ELEMENT Real moderate_exponential(Real x) {
  const auto [fraction, exponent] = split_exponential(x, Real{0});
  return std::bit_cast<Real>(std::bit_cast<BitsOf<Real>>(fraction) + (exponent << kFractionBits<Real>));
}

/// log(x / 2^shift), for a positive and normal x.
TADPOLE_PER_ELEMENT float shifted_logarithm(float x, float shift) {
  const auto bits = std::bit_cast<uint32_t>(x);
  // The mantissa 1 + f lands between the square roots of 1/2 and 2, where a short series fits atanh.
  const int32_t power = static_cast<int32_t>(bits - 0x3F35'04F3U) >> 23;
  const auto mantissa = std::bit_cast<float>(bits - (static_cast<uint32_t>(power) << 23));
  const float f = mantissa - 1;
  const float s = f / (mantissa + 1);
  const float z = s * s;
  const float series = ((0.29580045F * z + 0.39988777F) * z + 0.66666687F) * z;
  const float n = static_cast<float>(power) - shift;
  // The first term, 2s, is taken as f - s * f, so that most of it is exact.
  return n * kLn2High + (f - (s * (f - series) - n * kLn2Low));
}

/// The same steps, without the signed shift and the conversion of 64 bits that AVX2 lacks.
TADPOLE_PER_ELEMENT double shifted_logarithm(double x, double shift) {
  constexpr uint64_t kOne = 0x3FF0'0000'0000'0000;
  constexpr uint64_t kRootOfHalf = 0x3FE6'A09E'667F'3BCD;
  const uint64_t bits = std::bit_cast<uint64_t>(x) + (kOne - kRootOfHalf);
  const auto mantissa = std::bit_cast<double>((bits & 0xF'FFFF'FFFF'FFFF) + kRootOfHalf);
  const double f = mantissa - 1;
  const double s = f / (mantissa + 1);
  const double z = s * s;
  const double square = z * z;
  const double odd =
      0.666666666666667 +
      square * (0.28571428626001427 + square * (0.18182889433757515 + square * 0.14616576421644387));
  const double even = 0.3999999999989945 + square * (0.22222211130560726 + square * 0.15331711346672997);
  const double n =
      std::bit_cast<double>(std::bit_cast<uint64_t>(0x1p52) | bits >> 52) - (0x1p52 + 1023 + shift);
  return n * kWideLn2High + (f - (s * (f - (z * odd + square * even)) - n * kWideLn2Low));
}

template <typename Real>
TADPOLE_PER_ELEMENT Real logarithm(Real x) {
  using Limits = std::numeric_limits<Real>;
  constexpr Real kScale = 1 / Limits::epsilon();
  const bool is_tiny = x < Limits::min();
  const Real result = shifted_logarithm(is_tiny ? x * kScale : x, is_tiny ? Real{kFractionBits<Real>} : 0);
  const Real unless_positive = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  const Real if_positive = x == Limits::infinity() ? x : result;
  return x > 0 ? if_positive : unless_positive;
}

TADPOLE_PER_ELEMENT float sigmoid(float x) {
  // Both sides of the quotient are scaled by 2^64, so that nothing before it is subnormal. At the bound, n is
  // -191 and the power is 0.
  const auto magnitude = std::bit_cast<int32_t>(std::abs(x));
  constexpr auto kBound = std::bit_cast<int32_t>(132.4F);
  const auto [fraction, exponent] =
      split_exponential(-std::bit_cast<float>(magnitude < kBound ? magnitude : kBound), 127.0F + 64);
  const float small = fraction * power_of_two<float>(exponent);
  const float result = (x < 0 ? small : 0x1p64F) / (0x1p64F + small);
  return is_nan(x) ? x : result;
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
  } else if constexpr (sizeof(T) == 4) {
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
