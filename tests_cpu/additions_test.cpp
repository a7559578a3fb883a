// Integer and packed masks, top_k under a mask, long crops and mixed signs, against results worked by hand.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "call_support.h"
#include "tadpole/ops.h"

namespace tadpole {
namespace {

using Integers = std::vector<int64_t>;
using Floats = std::vector<float>;

template <typename T>
NDArray vector_of(std::initializer_list<T> values) {
  return NDArray::from<T>({std::ssize(values)}, values);
}

Integers integers_in(const NDArray& array) {
  return cast(array, DataType::kInt64).to_vector<int64_t>();
}

TEST(PackedMasks, ReachEveryTypedFunction) {
  const NDArray x = vector_of<int32_t>({10, 20, 30});
  const NDArray bits = vector_of<int8_t>({-128, 2});
  EXPECT_EQ(integers_in(where(bits, x, 0, {.bit_offset = 7, .packed = true})), (Integers{10, 0, 30}));
  EXPECT_EQ(integers_in(boolean_mask(x, bits, {.bit_offset = 7, .packed = true})), (Integers{10, 30}));
  EXPECT_EQ(integers_in(nonzero(bits, {.length = 16, .packed = true})), (Integers{7, 9}));
  EXPECT_EQ(integers_in(top_k(x, 3, {.mask = bits, .bit_offset = 7, .packed = true}).indices),
            (Integers{2, 0, -1}));
  EXPECT_EQ(integers_in(unpack_bits(bits, 3, {.bit_offset = 7})), (Integers{1, 0, 1}));
  EXPECT_EQ(integers_in(pack_bits(x)), Integers{7});
}

TEST(PackedMasks, MayNotRepeatMoreBitsThanInt64Counts) {
  const NDArray words = vector_of<int64_t>({1}).broadcast_to({int64_t{1} << 59, 1});
  EXPECT_TRUE(support::throws([&] { nonzero(words, {.length = 64, .packed = true}); }, {"overflows"}));
}

TEST(IntegerMasks, WhereTakesInt64) {
  EXPECT_EQ(integers_in(where(vector_of<int64_t>({1, 0}), -9, vector_of<int64_t>({1, 2}))),
            (Integers{-9, 2}));
}

TEST(IntegerMasks, AnElementWhoseLowByteIsZeroIsTrue) {
  const NDArray mask = vector_of<int16_t>({256, 0});
  const NDArray x = vector_of<float>({1, 2});
  EXPECT_EQ(integers_in(select(mask, x, vector_of<float>({3, 4}))), (Integers{1, 4}));
  EXPECT_EQ(integers_in(boolean_mask(x, mask)), Integers{1});
  EXPECT_EQ(integers_in(boolean_not(mask)), (Integers{0, 1}));
  EXPECT_EQ(integers_in(boolean_and(mask, vector_of<uint64_t>({uint64_t{1} << 63, 1}))), (Integers{1, 0}));
  EXPECT_EQ(integers_in(top_k(x, 1, {.mask = mask}).indices), Integers{0});
  EXPECT_EQ(
      integers_in(matmul_top_k(NDArray::from<float>({1, 1}, {1}), x.reshape({2, 1}), mask.reshape({1, 2}), 2)
                      .indices),
      (Integers{0, -1}));
}

TEST(MixedSigns, CompareExactly) {
  const NDArray x = vector_of<int64_t>({INT64_MAX, -1, 5});
  const NDArray y = vector_of<uint64_t>({uint64_t{1} << 63, UINT64_MAX, 5});
  EXPECT_EQ(integers_in(equals(x, y)), (Integers{0, 0, 1}));
  EXPECT_EQ(integers_in(less(x, y)), (Integers{1, 1, 0}));
  EXPECT_EQ(integers_in(less_equal(y, x)), (Integers{0, 0, 1}));
  EXPECT_TRUE(support::throws([&] { add(x, y); }, {"no common type"}));
}

TEST(MaskedTopK, ARowShortOfKEndsInMinusOne) {
  const auto [values, indices] =
      top_k(vector_of<float>({9, 8, 7}), 2, {.mask = vector_of<int64_t>({0, 1, 0})});
  EXPECT_EQ(values.to_vector<float>(), (Floats{8, -INFINITY}));
  EXPECT_EQ(integers_in(indices), (Integers{1, -1}));
}

TEST(MaskedTopK, AnAllowedWorstValueBeatsAForbiddenOne) {
  const NDArray mask = vector_of<bool>({false, true, true});
  const NDArray floats = vector_of<float>({9, -INFINITY, NAN});
  EXPECT_EQ(integers_in(top_k(floats, 4, {.mask = mask}).indices), (Integers{2, 1, -1, -1}));
  EXPECT_EQ(integers_in(top_k(floats, 3, {.sorted = false, .mask = mask}).indices), (Integers{1, 2, -1}));
  const TopK least = top_k(floats, 3, {.largest = false, .mask = mask});
  EXPECT_EQ(integers_in(least.indices), (Integers{1, 2, -1}));
  EXPECT_EQ(least.values.at<float>({2}), INFINITY);
  const TopK bytes = top_k(vector_of<int8_t>({9, -128, 0}), 3, {.mask = mask});
  EXPECT_EQ(integers_in(bytes.values), (Integers{0, -128, -128}));
  EXPECT_EQ(integers_in(bytes.indices), (Integers{2, 1, -1}));
}

TEST(MaskedTopK, OptionsCopyTheirMaskAndMayStillBeConstant) {
  constexpr TopKOptions kLeast{.largest = false};
  TopKOptions options = kLeast;
  const NDArray x = vector_of<float>({9, 8, 7});
  options.mask = greater(x, 7);
  const TopKOptions copy = options;
  options = kLeast;
  EXPECT_EQ(integers_in(top_k(x, 1, copy).indices), Integers{1});
  EXPECT_EQ(integers_in(top_k(x, 1, options).indices), Integers{2});
}

TEST(ConstantPad, ACropMayPassTheEndOfTheAxis) {
  const NDArray x = vector_of<int64_t>({1, 2, 3});
  EXPECT_EQ(integers_in(pad(x, {{-4, 2}}, 7.0)), Integers{7});
  EXPECT_EQ(integers_in(pad(x, {{2, -5}}, 7.0)), Integers{});
  EXPECT_EQ(integers_in(pad(x, {{INT64_MIN, INT64_MAX}}, 7.0)), (Integers{7, 7}));
  EXPECT_EQ(integers_in(pad(x, {{INT64_MAX, INT64_MIN}}, 7.0)), (Integers{7, 7}));
  EXPECT_TRUE(support::throws([&] { pad(x, {{-4, 0}}, 7.0); }, {"crops more than the 3 positions"}));
  EXPECT_TRUE(support::throws([&] { pad(x, {{-4, 2}}, PadMode::kEdge); }, {"crops more"}));
}

}  // namespace
}  // namespace tadpole
