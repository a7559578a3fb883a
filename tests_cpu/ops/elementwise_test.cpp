// What the conformance cases leave open: the accuracy and the bits of the approximate functions, the edges of
// the kernels' shortcuts, and divisors that change after their check.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "conformance/random.h"
#include "cpu_settings.h"
#include "helpers/common/elementwise_math.h"
#include "helpers/cpu/elementwise/arithmetic.h"
#include "tadpole/tadpole.hpp"

namespace {

using tadpole::Arithmetic;
using tadpole::NDArray;
using tadpole::Unary;
using tadpole::math::BitsOf;

struct Approximation {
  const char* op;
  Unary function;
  long double (*exact)(long double);
};

constexpr Approximation kApproximations[] = {
    {"exp", Unary::kExp, [](long double x) { return std::exp(x); }},
    {"log", Unary::kLog, [](long double x) { return std::log(x); }},
    {"sigmoid", Unary::kSigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); }}};

/// Numbers of every exponent and both signs, and more of those whose exp is finite and not 0.
template <typename Real>
std::vector<Real> spread_values() {
  std::vector<Real> values{0.0F,      -0.0F,   1.0F,    HUGE_VALF, -HUGE_VALF, 88.72283F, 88.72284F,
                           -103.972F, -104.0F, 709.78F, 709.79F,   -745.13F,   -745.14F};
  constexpr auto kStep = std::numeric_limits<BitsOf<Real>>::max() / 65521;
  for (BitsOf<Real> i = 0; i < 65521; ++i) values.push_back(std::bit_cast<Real>(1 + i * kStep));
  for (int i = -7500; i < 7500; ++i) values.push_back(static_cast<Real>(i) / Real{9.9F});
  // Each of these fills a whole block, at an edge of what a shortcut takes.
  using Limits = std::numeric_limits<Real>;
  constexpr Real kEdge = tadpole::math::kModerate<Real>;
  for (const Real edge : {kEdge, -kEdge, Limits::min(), Limits::infinity()})
    values.insert(values.end(), 128, std::nextafter(edge, Real{0}));
  values.insert(values.end(), 128, Limits::min());
  return values;
}

template <typename Real>
bool is_same_number(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<BitsOf<Real>>(a) == std::bit_cast<BitsOf<Real>>(b);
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
        ASSERT_TRUE(is_same_number(results[i], wanted)) << op << " of " << values[i] << ", " << setting.name;
      }
    }
  }
}

template <typename T>
std::vector<T> run_on(const char* op, const std::vector<T>& x, const std::vector<T>& y) {
  const auto array = [](const std::vector<T>& values) {
    return NDArray::from<T>({std::ssize(values)}, values);
  };
  return tadpole::find_op(op).run({array(x), array(y)}).at(0).template to_vector<T>();
}

template <typename Real>
void expect_exact_remainders() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> x;
  std::vector<Real> y;
  // A block has quotients of one size, and dividends at and beside a multiple of the divisor.
  conformance::Random random(5);
  for (const int scale : {Limits::min_exponent - 20, 0, Limits::max_exponent - 27}) {
    for (const int gap : {-3, 0, 1, 12, 23, 26, 27, 28, 51, 52, 53, 54, 90}) {
      const auto fraction = [&] { return 1 + static_cast<double>(random.below(int64_t{1} << 52)) * 0x1p-52; };
      for (int i = 0; i < 64; ++i) {
        y.push_back(static_cast<Real>(std::ldexp(i % 2 == 0 ? fraction() : -fraction(), scale)));
        const Real multiple = y.back() * static_cast<Real>(std::ceil(std::ldexp(fraction(), gap - 1)));
        const Real dividend = std::nextafter(multiple, multiple * static_cast<Real>(i % 3));
        x.push_back(i % 4 < 2 ? dividend : -dividend);
      }
    }
  }
  const Real edges[] = {0,
                        -Real{0},
                        1,
                        -3,
                        Limits::denorm_min(),
                        -Limits::min(),
                        Limits::max(),
                        -Limits::infinity(),
                        Limits::quiet_NaN()};
  for (const Real dividend : edges) {
    for (const Real divisor : edges) {
      x.insert(x.end(), 64, dividend);
      y.insert(y.end(), 64, divisor);
    }
  }
  for (const auto& [op, operation] :
       {std::pair{"fmod", Arithmetic::kFmod}, {"remainder", Arithmetic::kRemainder}}) {
    const std::vector<Real> results = run_on(op, x, y);
    for (size_t i = 0; i < x.size(); ++i) {
      ASSERT_TRUE(is_same_number(results[i], tadpole::math::evaluate(operation, x[i], y[i])))
          << op << " of " << x[i] << " and " << y[i];
    }
  }
}

template <typename T>
void expect_exact_quotients() {
  std::vector<T> edges;
  conformance::Random random(9);
  for (const int bits : {0, 1, 2, 14, 15, 31, 32, 49, 52, 53, 54, 62, 63}) {
    const uint64_t power = uint64_t{1} << bits;
    for (const uint64_t value : {power - 1, power, power + 1, power | random.below(INT64_MAX) % power})
      edges.insert(edges.end(), {static_cast<T>(value), static_cast<T>(0 - value)});
  }
  std::vector<T> x;
  std::vector<T> y;
  for (const T divisor : edges) {
    if (divisor == 0) continue;
    x.insert(x.end(), edges.begin(), edges.end());
    y.resize(x.size(), divisor);
  }
  const std::vector<T> quotients = run_on("divide", x, y);
  const std::vector<T> truncated = run_on("fmod", x, y);
  const std::vector<T> floored = run_on("remainder", x, y);
  for (size_t i = 0; i < x.size(); ++i) {
    const bool negates = std::cmp_equal(y[i], -1);
    const auto quotient = negates ? static_cast<T>(0 - static_cast<uint64_t>(x[i])) : x[i] / y[i];
    const T rest = negates ? 0 : x[i] % y[i];
    const bool is_moved = rest != 0 && std::cmp_less(rest, 0) != std::cmp_less(y[i], 0);
    ASSERT_EQ(std::tuple(quotients[i], truncated[i], floored[i]),
              std::tuple(quotient, rest, is_moved ? rest + y[i] : rest))
        << x[i] << " and " << y[i];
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

TEST_F(ElementwiseFunctions, DivideExactlyAtEverySizeOfQuotient) {
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    SCOPED_TRACE(setting.name);
    expect_exact_remainders<float>();
    expect_exact_remainders<double>();
    expect_exact_quotients<int64_t>();
    expect_exact_quotients<uint64_t>();
    expect_exact_quotients<uint32_t>();
  }
}

TEST_F(ElementwiseFunctions, RoundSquareRootsCorrectly) {
  std::vector<double> values = spread_values<double>();
  for (double& value : values) value = std::abs(value);
  // The roots of these lie very near the middle between two doubles.
  for (int i = -4000; i < 4000; ++i) values.push_back(std::ldexp(1 + i * 0x1p-53, i % 5));
  for (const double edge : {-0.0, -1.0, HUGE_VAL, 5e-324})
    values.insert(values.end(), {edge, 2, 3, 4, 5, 6, 7, 8, 9});
  const NDArray x = NDArray::from<double>({std::ssize(values)}, values);
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    const std::vector<double> roots = tadpole::find_op("sqrt").run({x}).at(0).to_vector<double>();
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_TRUE(is_same_number(roots[i], std::sqrt(values[i]))) << values[i] << ", " << setting.name;
  }
}

TEST_F(ElementwiseFunctions, NameTheFirstZeroThatThreadsMayMeetLast) {
  std::vector<int64_t> y(200'000, 1);
  std::fill(y.begin() + 99'999, y.end(), 0);
  support::setting_of(tp_simd_target(), 8).apply();
  try {
    run_on("divide", y, y);
    ADD_FAILURE() << "a zero divisor was taken";
  } catch (const tadpole::Error& error) {
    EXPECT_NE(std::string(error.what()).find("99999"), std::string::npos) << error.what();
  }
}

TEST_F(ElementwiseFunctions, MultiplyNarrowIntegersAtEveryLength) {
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    for (size_t length = 1; length <= 130; ++length) {
      std::vector<uint8_t> x(length);
      std::vector<uint8_t> y(length);
      std::vector<uint8_t> products(length);
      for (size_t i = 0; i < length; ++i) {
        x[i] = static_cast<uint8_t>(255 - 7 * i);
        y[i] = static_cast<uint8_t>(length + 59 * i);
        products[i] = static_cast<uint8_t>(x[i] * y[i]);
      }
      ASSERT_EQ(run_on("multiply", x, y), products) << setting.name;
    }
  }
}

TEST_F(ElementwiseFunctions, ChangeOnlyTheSignOfAHalf) {
  std::vector<uint16_t> bits(1 << 16);
  std::iota(bits.begin(), bits.end(), uint16_t{0});
  for (const auto type : {tadpole::DataType::kFloat16, tadpole::DataType::kBFloat16}) {
    const NDArray x = NDArray::wrap(bits.data(), type, {std::ssize(bits)});
    const NDArray magnitudes = tadpole::find_op("abs").run({x}).at(0);
    const NDArray negatives = tadpole::find_op("negative").run({x}).at(0);
    for (const uint16_t half : bits) {
      ASSERT_EQ(reinterpret_cast<const uint16_t*>(magnitudes.bytes())[half], half % 0x8000);
      ASSERT_EQ(reinterpret_cast<const uint16_t*>(negatives.bytes())[half], (half + 0x8000) % 0x10000);
    }
  }
}

TEST_F(ElementwiseFunctions, StreamInPlaceWhereverARunStartsAndEnds) {
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    const auto divide = tadpole::kernels::arithmetic_kernel(Arithmetic::kDivide, tadpole::DataType::kInt32);
    for (int64_t first = 0; first < 16; ++first) {
      for (const int64_t count : {255, 256, 271, 384, 1000}) {
        std::vector<int32_t> values(1100);
        std::iota(values.begin(), values.end(), 5);
        std::vector<int32_t> expected = values;
        for (int64_t i = first; i < first + count; ++i) expected[i] /= 3;
        const int32_t three = 3;
        auto* run = reinterpret_cast<std::byte*>(values.data() + first);
        divide({run, {{{run, -1}, {reinterpret_cast<const std::byte*>(&three), 0}}}, count, true});
        ASSERT_EQ(values, expected) << count << " from " << first << ", " << setting.name;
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
