// What the conformance cases leave open, as their sums are exact in any order.
#include <cmath>

#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;

class Reductions : public Test {};

TEST_F(Reductions, LongSumsAreTreesInEitherLayout) {
  constexpr int64_t kLength = 20'000;
  constexpr float kTerm = 0.1F;  // added in order, these end 2e-4 too low
  const NDArray terms = NDArray::from<float>({1, 1}, {kTerm}).to(kDevice).broadcast_to({kLength, 8});
  for (const NDArray& x : {terms.copy(), terms.permute({1, 0}).copy().permute({1, 0})}) {
    const NDArray sums = find_op("reduce_sum").run({x}, {{"axes", Integers{0}}})[0];
    for (const float sum : sums.to_vector<float>()) EXPECT_NEAR(sum / (kLength * double{kTerm}), 1, 1e-6);
    const NDArray scanned = find_op("cumsum").run({x}, {{"axis", int64_t{0}}})[0];
    double count = 0;
    double worst = 0;
    for (const float sum : scanned.narrow(1, 7, 1).to_vector<float>())
      worst = std::max(worst, std::abs(sum / (++count * kTerm) - 1));
    EXPECT_LT(worst, 1e-6);
  }
}

TEST_F(Reductions, TheNegativeZeroIsTheLesser) {
  const NDArray zeros = NDArray::from<float>({2, 2}, {0.0F, -0.0F, -0.0F, 0.0F}).to(kDevice);
  for (const auto& [op, is_negative] : {std::pair{"reduce_min", true}, {"reduce_max", false}}) {
    for (const float zero : find_op(op).run({zeros}, {{"axes", Integers{1}}})[0].to_vector<float>())
      EXPECT_EQ(std::signbit(zero), is_negative) << op;
  }
}

}  // namespace
}  // namespace gpu
