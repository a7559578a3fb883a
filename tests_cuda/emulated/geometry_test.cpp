// The pure functions behind a launch.
#include "cuda/runtime/geometry.h"

#include <gtest/gtest.h>

#include <vector>

#include "conformance/random.h"
#include "cuda/loop/divider.cuh"

namespace tadpole::cuda {
namespace {

using Integers = std::vector<int64_t>;

constexpr int64_t kResident = int64_t{132} * 2048;

TEST(BlockCount, CoversTheTailWithNoBlockToSpare) {
  EXPECT_EQ(block_count(1, 256, 256, kResident), 1);
  EXPECT_EQ(block_count(256, 256, 256, kResident), 1);
  EXPECT_EQ(block_count(257, 256, 256, kResident), 2);
  EXPECT_EQ(block_count(4097, 4096, 256, kResident), 2);
}

TEST(BlockCount, FillsTheDeviceAndStaysWithinAGrid) {
  for (const int64_t threads : {32, 256, 1024}) {
    const int64_t blocks = block_count(INT64_MAX / 2, 1, threads, kResident);
    EXPECT_GE(blocks * threads, kResident);
    EXPECT_LE(blocks, INT32_MAX);
  }
  EXPECT_GE(block_count(1000, 1, 1024, 256), 1);
}

bool fits(const Integers& lengths, const Integers& steps) {
  return fits_32_bits(lengths, steps);
}

TEST(Fits32Bits, CountsPositions) {
  EXPECT_TRUE(fits({}, {}));
  EXPECT_TRUE(fits({INT32_MAX}, {0}));
  EXPECT_FALSE(fits({int64_t{1} << 31}, {0}));
  EXPECT_FALSE(fits({1 << 16, 1 << 15}, {0, 0}));
  EXPECT_FALSE(fits({INT32_MAX, INT32_MAX, INT32_MAX}, {0, 0, 0}));
}

TEST(Fits32Bits, AddsUpTheExtentInEitherDirection) {
  EXPECT_TRUE(fits({2}, {INT32_MAX}));
  EXPECT_TRUE(fits({2}, {-INT32_MAX}));
  EXPECT_TRUE(fits({2, 2}, {INT32_MAX - 1, 1}));
  EXPECT_FALSE(fits({2, 2}, {INT32_MAX, 1}));
  EXPECT_FALSE(fits({2, 2}, {INT32_MAX, -1}));
  EXPECT_FALSE(fits({3, 16}, {1 << 30, 4}));
  EXPECT_FALSE(fits({2}, {INT64_MIN}));
}

/// Small numbers, those around each power of two, and random ones of every size, up to `most`.
Integers telling_numbers(int64_t most) {
  conformance::Random random(1);
  Integers numbers{most - 1, most};
  for (int64_t n = 1; n < 40; ++n) numbers.push_back(n);
  for (int64_t power = most / 2 + 1; power > 32; power /= 2)
    numbers.insert(numbers.end(), {power - 1, power, power + 1, power + random.below(power)});
  return numbers;
}

template <typename Index>
void expect_exact_quotients() {
  constexpr int64_t kMax = std::numeric_limits<Index>::max();
  const Integers numbers = telling_numbers(kMax);
  for (const int64_t divisor : numbers) {
    const uint64_t magic = divider_magic(divisor, 8 * sizeof(Index));
    for (const int64_t number : numbers) {
      // A rounding error would show first just below a multiple.
      const int64_t multiple = number / divisor * divisor;
      for (const int64_t dividend : {number, multiple, std::max<int64_t>(multiple - 1, 0)}) {
        ASSERT_EQ(quotient(static_cast<Index>(dividend), magic, divider_shift(divisor)), dividend / divisor)
            << dividend << " / " << divisor;
      }
    }
  }
}

TEST(Quotient, IsExactIn32Bits) {
  expect_exact_quotients<int32_t>();
}

TEST(Quotient, IsExactIn64Bits) {
  expect_exact_quotients<int64_t>();
}

TEST(Divider, GivesTheRemainderAndByDefaultDividesByOne) {
  const Division division = Divider(1000)(INT64_MAX);
  EXPECT_EQ(division.quotient, INT64_MAX / 1000);
  EXPECT_EQ(division.remainder, 807);
  EXPECT_EQ(Divider()(INT64_MAX).quotient, INT64_MAX);
}

}  // namespace
}  // namespace tadpole::cuda
