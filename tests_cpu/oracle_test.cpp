// The oracle's own arithmetic, against known values and the compiler's conversions.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "conformance/generate.h"
#include "conformance/numbers.h"

namespace conformance {
namespace {

TEST(Oracle, RoundsHalvesOnceToNearestEven) {
  EXPECT_EQ(encode(kFloat16, 2049), 0x6800U);
  EXPECT_EQ(encode(kFloat16, 2051), 0x6802U);
  EXPECT_EQ(encode(kFloat16, 65519), 0x7BFFU);
  EXPECT_EQ(encode(kFloat16, -65520), 0xFC00U);
  EXPECT_EQ(encode(kFloat16, 0x1p-25L), 0U);
  EXPECT_EQ(encode(kFloat16, 0x1.8p-24L), 2U);
  EXPECT_EQ(encode(kBFloat16, 0x1.01p62L), 0x5E80U);
  EXPECT_EQ(encode(kBFloat16, 0x1.01p62L + 1), 0x5E81U);
}

TEST(Oracle, ConvertsAsTheCompilerDoes) {
  Random random(1);
  const Tensor doubles = random_values(random, kFloat64, {5000});
  const Tensor integers = random_values(random, kInt64, {5000});
  const Tensor narrowed = convert(doubles, kFloat32);
  const Tensor rounded = convert(integers, kFloat32);
  const Tensor wrapped = convert(integers, kUInt16);
  for (int64_t i = 0; i < doubles.size(); ++i) {
    const auto real = static_cast<float>(std::bit_cast<double>(doubles.bits(i)));
    const auto integer = static_cast<int64_t>(integers.bits(i));
    ASSERT_EQ(narrowed.is_any_nan(i), std::isnan(real));
    ASSERT_TRUE(std::isnan(real) || narrowed.bits(i) == std::bit_cast<uint32_t>(real)) << real;
    ASSERT_EQ(rounded.bits(i), std::bit_cast<uint32_t>(static_cast<float>(integer)));
    ASSERT_EQ(wrapped.bits(i), static_cast<uint16_t>(integer));
  }
}

TEST(Oracle, PromotesByTheDocumentedRules) {
  EXPECT_EQ(promote(kInt64, kFloat16), kFloat16);
  EXPECT_EQ(promote(kFloat16, kBFloat16), kFloat32);
  EXPECT_EQ(promote(kUInt8, kInt8), kInt16);
  EXPECT_EQ(promote(kInt8, kUInt32), kInt64);
  EXPECT_EQ(promote(kBool, kUInt8), kUInt8);
  EXPECT_FALSE(promote(kUInt64, kInt8));
}

}  // namespace
}  // namespace conformance
