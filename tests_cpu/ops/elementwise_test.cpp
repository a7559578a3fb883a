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
  double (*exact)(double);
};

constexpr Approximation kApproximations[] = {
    {"exp", Unary::kExp, [](double x) { return std::exp(x); }},
    {"log", Unary::kLog, [](double x) { return std::log(x); }},
    {"sigmoid", Unary::kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }}};

/// Floats of every exponent and both signs.
std::vector<float> spread_floats() {
  std::vector<float> values{0.0F,      -0.0F,     1.0F,      HUGE_VALF, -HUGE_VALF,
                            88.72283F, 88.72284F, -103.972F, -104.0F};
  for (uint64_t bits = 1; bits <= UINT32_MAX; bits += 65521)
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return values;
}

class ElementwiseFunctions : public support::UnderEverySetting {};

TEST_F(ElementwiseFunctions, AreWithinFourUnitsInTheLastPlace) {
  for (const auto& [op, function, exact] : kApproximations) {
    for (const float x : spread_floats()) {
      const float result = tadpole::math::evaluate(function, x);
      const double wanted = exact(x);
      if (std::isnan(wanted)) {
        ASSERT_TRUE(std::isnan(result)) << op << " of " << x;
      } else if (wanted == 0 || std::abs(wanted) >= 0x1p128) {
        ASSERT_EQ(result, wanted == 0 ? 0 : std::copysign(HUGE_VAL, wanted)) << op << " of " << x;
        ASSERT_EQ(std::signbit(result), std::signbit(wanted)) << op << " of " << x;
      } else {
        ASSERT_NEAR(result, wanted, std::ldexp(4, std::max(std::ilogb(wanted), -126) - 23))
            << op << " of " << x;
      }
    }
  }
}

TEST_F(ElementwiseFunctions, GiveTheBitsOfTheirDefinitionOnEveryTarget) {
  const std::vector<float> values = spread_floats();
  const NDArray x = NDArray::from<float>({std::ssize(values)}, values);
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    for (const auto& [op, function, exact] : kApproximations) {
      const std::vector<float> results = tadpole::find_op(op).run({x}).at(0).to_vector<float>();
      for (size_t i = 0; i < values.size(); ++i) {
        const float wanted = tadpole::math::evaluate(function, values[i]);
        ASSERT_TRUE(std::isnan(wanted)
                        ? std::isnan(results[i])
                        : std::bit_cast<uint32_t>(results[i]) == std::bit_cast<uint32_t>(wanted))
            << op << " of " << values[i] << ", " << setting.name;
      }
    }
  }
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
