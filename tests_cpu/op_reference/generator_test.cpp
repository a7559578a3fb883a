// Calls the functions that the build generates for sample_ops.cpp.
#include <gtest/gtest.h>

#include <cmath>

#include "sample_functions.h"

namespace tadpole {
namespace {

using Numbers = std::vector<double>;

TEST(GeneratedFunctions, GiveTheDefaults) {
  const NDArray x = NDArray::scalar(1.0F);
  const auto [numbers, typed] = echo_all(x, x, 3);
  EXPECT_EQ(numbers.to_vector<double>(), (Numbers{0, 0, 0, 0, 3, -HUGE_VAL, 1, 1}));
  EXPECT_EQ(typed.dtype(), DataType::kBFloat16);
}

TEST(GeneratedFunctions, PassEveryOption) {
  const EchoAllResult result = echo_all(2, NDArray::scalar(1.0F), 3,
                                        {.mask = NDArray::scalar(true),
                                         .k = 4,
                                         .metric = EchoMetric::kL2Squared,
                                         .axes = {0, 1},
                                         .floor = 5,
                                         .zero = -0.0,
                                         .flag = false,
                                         .dtype = DataType::kUInt8});
  EXPECT_EQ(result.numbers.to_vector<double>(), (Numbers{1, 0, 1, 2, 3, 5, -1, 0}));
  EXPECT_EQ(result.typed.dtype(), DataType::kUInt8);
}

TEST(GeneratedFunctions, SkipInputs) {
  EXPECT_EQ(echo_all(NDArray::scalar(1.0F), 2, 3, {.k_input = 4}).numbers.to_vector<double>(),
            (Numbers{0, 1, 0, 0, 3, -HUGE_VAL, 1, 1}));
}

}  // namespace
}  // namespace tadpole
