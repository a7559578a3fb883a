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

TEST_F(Sums, OfShortRowsHaveTheBitsOfShortColumns) {
  for (const int64_t length : {1, 2, 3, 4, 5, 7, 8, 9, 16, 64}) {
    const NDArray floats = inexact_floats({203, length});
    const NDArray doubles = along_axes("softmax", cast(floats, DataType::kFloat64), {0});
    for (const NDArray& x :
         {floats, doubles, cast(floats, DataType::kFloat16), cast(floats, DataType::kInt64)}) {
      const NDArray columns = x.permute({1, 0}).copy();
      for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
        setting.apply();
        SCOPED_TRACE(to_string(x.shape()) + " " + setting.name);
        for (const char* op : {"reduce_sum", "reduce_min", "reduce_max"})
          EXPECT_TRUE(have_same_bytes(along_axes(op, x, {1}), along_axes(op, columns, {0}))) << op;
        EXPECT_TRUE(have_same_bytes(along_axes("cumsum", x, {1}),
                                    along_axes("cumsum", columns, {0}).permute({1, 0}).copy()));
      }
    }
  }
}

TEST_F(Sums, OfTransposedLongRowsHaveTheBitsOfCOrder) {
  for (const Shape& shape :
       {Shape{1, 32, 4096}, Shape{1, 33, 4097}, Shape{2, 3, 22'017}, Shape{3, 7, 9573}}) {
    for (const DataType type : {DataType::kFloat32, DataType::kFloat64, DataType::kBFloat16}) {
      const NDArray x = cast(inexact_floats(shape), type);
      const NDArray columns = x.permute({0, 2, 1}).copy().permute({0, 2, 1});
      const auto backwards = [&](const NDArray& array) { return array.slice(1, shape[1] - 1, shape[1], -1); };
      const NDArray sums = along_axes("reduce_sum", x, {1, 2});
      const NDArray means = along_axes("reduce_mean", backwards(x).copy(), {1, 2});
      for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
        setting.apply();
        SCOPED_TRACE(to_string(shape) + " " + setting.name);
        EXPECT_TRUE(have_same_bytes(along_axes("reduce_sum", columns, {1, 2}), sums));
        EXPECT_TRUE(have_same_bytes(along_axes("reduce_mean", backwards(columns), {1, 2}), means));
      }
    }
  }
}

TEST_F(Sums, AddNeighboursInPairsAtEveryLength) {
  for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
    setting.apply();
    for (const DataType type : {DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16}) {
      for (const int64_t length : {1, 3, 15, 16, 17, 63, 64, 65, 127, 255, 256, 257, 320, 511, 513, 1000}) {
        const NDArray x = cast(inexact_floats({2, length}), type);
        const std::vector<float> terms = cast(x, DataType::kFloat32).to_vector<float>();
        const NDArray sums = NDArray::from<float>({2}, {sum_in_pairs({terms.begin(), terms.begin() + length}),
                                                        sum_in_pairs({terms.begin() + length, terms.end()})});
        EXPECT_TRUE(have_same_bytes(along_axes("reduce_sum", x, {1}), cast(sums, type)))
            << length << ", " << setting.name;
      }
    }
  }
}

template <typename T>
void expect_running_sums_to_wrap() {
  for (const int64_t cols : {3, 7, 8, 15, 16, 17, 24, 33, 64, 65, 4099}) {
    const int64_t rows = 20'000 / cols;
    conformance::Random random(3);
    std::vector<T> terms(rows * cols);
    for (T& term : terms) term = static_cast<T>(random.below(int64_t{1} << 32));
    std::vector<T> along = terms;
    std::vector<T> down = terms;
    for (int64_t i = 0; i < rows * cols; ++i) {
      if (i % cols != 0) along[i] += along[i - 1];
      if (i >= cols) down[i] += down[i - cols];
    }
    const NDArray x = NDArray::from<T>({rows, cols}, terms);
    for (const conformance::Setting& setting : support::settings_for(conformance::Scale::kSmall)) {
      setting.apply();
      EXPECT_EQ(along_axes("cumsum", x, {1}).to_vector<T>(), along) << cols << ", " << setting.name;
      EXPECT_EQ(along_axes("cumsum", x, {0}).to_vector<T>(), down) << cols << ", " << setting.name;
    }
  }
}

TEST_F(Sums, OfNarrowIntegersWrapAsTheyRun) {
  expect_running_sums_to_wrap<uint8_t>();
  expect_running_sums_to_wrap<uint16_t>();
  expect_running_sums_to_wrap<uint32_t>();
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
