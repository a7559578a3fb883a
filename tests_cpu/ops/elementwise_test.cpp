// What the conformance cases leave open: the accuracy and the bits of the approximate functions, and divisors
// that change after their check.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "cpu_settings.h"
#include "helpers/common/elementwise_math.h"
#include "helpers/cpu/elementwise/arithmetic.h"
#include "tadpole/tadpole.hpp"

namespace {

using tadpole::Arithmetic;
using tadpole::NDArray;
using tadpole::Unary;

struct Approximation {
  const char* op;
  Unary function;
  long double (*exact)(long double);
};

constexpr Approximation kApproximations[] = {
    {"exp", Unary::kExp, [](long double x) { return std::exp(x); }},
    {"log", Unary::kLog, [](long double x) { return std::log(x); }},
    {"sigmoid", Unary::kSigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); }}};

template <typename Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

/// Numbers of every exponent and both signs, and more of those whose exp is finite and not 0.
template <typename Real>
std::vector<Real> spread_values() {
  std::vector<Real> values{0.0F,      -0.0F,   1.0F,    HUGE_VALF, -HUGE_VALF, 88.72283F, 88.72284F,
                           -103.972F, -104.0F, 709.78F, 709.79F,   -745.13F,   -745.14F};
  constexpr auto kStep = std::numeric_limits<BitsOf<Real>>::max() / 65521;
  for (BitsOf<Real> i = 0; i < 65521; ++i) values.push_back(std::bit_cast<Real>(1 + i * kStep));
  for (int i = -7500; i < 7500; ++i) values.push_back(static_cast<Real>(i) / Real{9.9F});
  return values;
}

template <typename Real>
void expect_within_four_units() {
  using Limits = std::numeric_limits<Real>;
  for (const auto& [op, function, exact] : kApproximations) {
    for (const Real x : spread_values<Real>()) {
      const Real result = tadpole::math::evaluate(function, x);
      const long double wanted = exact(x);
      if (std::isnan(wanted)) {
        ASSERT_TRUE(std::isnan(result)) << op << " of " << x;
      } else if (wanted == 0 || std::abs(wanted) > Limits::max()) {
        ASSERT_EQ(std::abs(result), wanted == 0 ? 0 : Limits::infinity()) << op << " of " << x;
        ASSERT_EQ(std::signbit(result), std::signbit(wanted)) << op << " of " << x;
      } else {
        const int exponent = std::max(std::ilogb(wanted) + 1, Limits::min_exponent) - Limits::digits;
        ASSERT_LE(std::abs(result - wanted), std::ldexp(4.0L, exponent)) << op << " of " << x;
      }
    }
  }
}

template <typename Real>
void expect_the_bits_of_the_definition() {
  const std::vector<Real> values = spread_values<Real>();
  const NDArray x = NDArray::from<Real>({std::ssize(values)}, values);
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    for (const auto& [op, function, exact] : kApproximations) {
      const std::vector<Real> results = tadpole::find_op(op).run({x}).at(0).template to_vector<Real>();
      for (size_t i = 0; i < values.size(); ++i) {
        const Real wanted = tadpole::math::evaluate(function, values[i]);
        ASSERT_TRUE(std::isnan(wanted)
                        ? std::isnan(results[i])
                        : std::bit_cast<BitsOf<Real>>(results[i]) == std::bit_cast<BitsOf<Real>>(wanted))
            << op << " of " << values[i] << ", " << setting.name;
      }
    }
  }
}

class ElementwiseFunctions : public support::UnderEverySetting {};

TEST_F(ElementwiseFunctions, AreWithinFourUnitsInTheLastPlace) {
  expect_within_four_units<float>();
  expect_within_four_units<double>();
}

TEST_F(ElementwiseFunctions, GiveTheBitsOfTheirDefinitionOnEveryTarget) {
  expect_the_bits_of_the_definition<float>();
  expect_the_bits_of_the_definition<double>();
}

TEST_F(ElementwiseFunctions, DoNotTrapOnAZeroThatComesAfterTheCheck) {
  using enum tadpole::DataType;
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    for (const auto type : {kInt8, kUInt16, kInt32, kUInt32, kInt64, kUInt64}) {
      for (const auto operation : {Arithmetic::kDivide, Arithmetic::kRemainder, Arithmetic::kFmod}) {
        const NDArray x = cast(NDArray::from<int64_t>({2}, {7, 7}), type);
        const NDArray y = cast(NDArray::from<int64_t>({2}, {0, 2}), type);
        tadpole::kernels::arithmetic_kernel(
            operation, type)({x.bytes(), {{{x.bytes(), -1}, {y.bytes(), -1}}}, 2, false});
        EXPECT_EQ(cast(x, kInt64).to_vector<int64_t>()[1], operation == Arithmetic::kDivide ? 3 : 1);
      }
    }
  }
}

}  // namespace
