// What the conformance cases cannot show of reductions and scans: inexact sums, and their bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "conformance/random.h"
#include "cpu_settings.h"
#include "tadpole/op.h"
#include "tadpole/ops.h"

namespace tadpole {
namespace {

class Sums : public support::UnderEverySetting {};

NDArray along_axes(const std::string& op, const NDArray& x, const std::vector<int64_t>& axes) {
  if (op.starts_with("reduce")) return find_op(op).run({x}, {{"axes", axes}}).at(0);
  return find_op(op).run({x}, {{"axis", axes.at(0)}}).at(0);
}

/// Their sums round at nearly every step.
NDArray inexact_floats(const Shape& shape) {
  conformance::Random random(7);
  NDArray array = NDArray::empty(DataType::kFloat32, shape);
  auto* values = array.data<float>();
  for (int64_t i = 0, size = array.size(); i < size; ++i)
    values[i] = static_cast<float>(random.below(99999)) / 7777;
  return array;
}

bool have_same_bytes(const NDArray& a, const NDArray& b) {
  return a.shape() == b.shape() && std::memcmp(a.bytes(), b.bytes(), a.size() * a.item_size()) == 0;
}

float sum_in_pairs(std::vector<float> terms) {
  for (size_t gap = 1; gap < terms.size(); gap *= 2) {
    for (size_t i = 0; i + gap < terms.size(); i += 2 * gap) terms[i] += terms[i + gap];
  }
  return terms[0];
}

TEST_F(Sums, HaveTheSameBitsInAnyLayoutOnAnyTargetAndThreads) {
  for (const Shape& shape : {Shape{17, 9001}, Shape{2, 80001}, Shape{1700, 92}, Shape{999, 7}}) {
    const NDArray floats = inexact_floats(shape);
    // A float32 cumsum hides the order of its float64 sums.
    const NDArray doubles = cast(floats, DataType::kFloat64);
    for (const NDArray& x : {floats, along_axes("softmax", doubles, {1})}) {
      const NDArray columns = x.permute({1, 0}).copy().permute({1, 0});
      for (const char* op : {"reduce_sum", "cumsum", "softmax", "log_softmax"}) {
        support::setting_of("baseline", 1).apply();
        const NDArray expected = along_axes(op, x, {1});
        for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
          setting.apply();
          SCOPED_TRACE(op + (" " + setting.name));
          EXPECT_TRUE(have_same_bytes(along_axes(op, x, {1}), expected));
          EXPECT_TRUE(have_same_bytes(along_axes(op, columns, {1}), expected));
        }
      }
    }
  }
}

TEST_F(Sums, AddNeighboursInPairs) {
  const NDArray x = inexact_floats({301, 1003});
  const NDArray columns = x.permute({1, 0}).copy().permute({1, 0});
  const float expected = sum_in_pairs(x.to_vector<float>());
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    EXPECT_EQ(along_axes("reduce_sum", x, {}).at<float>({}), expected) << setting.name;
    EXPECT_EQ(along_axes("reduce_sum", columns, {1, 0}).at<float>({}), expected) << setting.name;
  }
}

TEST_F(Sums, StayAccurateOverMillionsOfTerms) {
  // Adding these one by one in float32 is off by 3%.
  constexpr int64_t kCount = 3'000'000;
  constexpr double kSum = kCount * double{0.1F};
  const NDArray tenths = NDArray::scalar(0.1F).broadcast_to({kCount});
  EXPECT_NEAR(along_axes("reduce_sum", tenths, {}).at<float>({}), kSum, kSum * 3e-7);
  EXPECT_NEAR(along_axes("reduce_mean", tenths, {}).at<float>({}), 0.1, 3e-8);
  EXPECT_EQ(along_axes("cumsum", tenths, {0}).at<float>({-1}), static_cast<float>(kSum));
  EXPECT_NEAR(along_axes("softmax", tenths, {0}).at<float>({-1}), 1.0 / kCount, 3e-7 / kCount);
}

TEST_F(Sums, OfTermsThatAreNotNegativeNeverFall) {
  conformance::Random random(1);
  std::vector<double> terms(100'000);
  for (double& term : terms) term = random.one_in(2) ? 0 : static_cast<double>(random.below(99999)) / 7777;
  const NDArray x = NDArray::wrap(terms.data(), DataType::kFloat64, {std::ssize(terms)});
  const std::vector<double> sums = along_axes("cumsum", x, {0}).to_vector<double>();
  int64_t faults = 0;
  for (size_t i = 1; i < sums.size(); ++i) faults += (terms[i] == 0) == (sums[i] == sums[i - 1]) ? 0 : 1;
  EXPECT_EQ(faults, 0);
  EXPECT_TRUE(std::ranges::is_sorted(sums));
}

TEST_F(Sums, OfNegativeZerosAreZero) {
  for (const int64_t length : {1, 2, 64, 100}) {
    const NDArray zeros = NDArray::scalar(-0.0F).broadcast_to({length});
    EXPECT_FALSE(std::signbit(along_axes("reduce_sum", zeros, {}).at<float>({})));
    EXPECT_FALSE(std::signbit(along_axes("cumsum", zeros, {0}).at<float>({-1})));
  }
}

}  // namespace
}  // namespace tadpole
