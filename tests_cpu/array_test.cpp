// The TAD engine, the loop planner, overlap tests and parallel_for, each against brute force.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <random>
#include <set>
#include <stdexcept>
#include <vector>

#include "array/loop_plan.h"
#include "array/overlap.h"
#include "array/tad.h"
#include "runtime/parallel.h"

namespace tadpole {
namespace {

constexpr int64_t kArenaElements = 4096;

class Views {
 public:
  explicit Views(uint64_t seed) : random_(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }

  Shape shape() {
    Shape lengths;
    for (int64_t axes = between(0, 4); axes > 0; --axes) lengths.push_back(between(1, 4));
    return lengths;
  }

  NDArray view(const Shape& lengths, DataType type = DataType::kInt16) {
    Shape strides;
    for (int axis = 0; axis < lengths.rank(); ++axis) strides.push_back(between(-12, 12));
    return NDArray::wrap(arena_.data() + kArenaElements / 2 + between(-8, 8), type, lengths, strides);
  }

 private:
  std::mt19937_64 random_;
  std::vector<int64_t> arena_ = std::vector<int64_t>(kArenaElements);
};

/// The byte offset of every position of the axes, in C order.
std::vector<int64_t> offsets_of(const NDArray& array, AxisSet axes = ~AxisSet{0}) {
  std::vector<int64_t> offsets = {0};
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (((axes >> axis) & 1) == 0) continue;
    std::vector<int64_t> longer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < array.shape()[axis]; ++i) {
        longer.push_back(offset + i * array.strides()[axis] * array.item_size());
      }
    }
    offsets = longer;
  }
  return offsets;
}

std::set<const std::byte*> bytes_of(const NDArray& array) {
  std::set<const std::byte*> bytes;
  for (const int64_t offset : offsets_of(array)) {
    for (int64_t i = 0; i < array.item_size(); ++i) bytes.insert(array.bytes() + offset + i);
  }
  return bytes;
}

using OffsetPairs = std::vector<std::pair<int64_t, int64_t>>;

void append_tile(OffsetPairs& pairs, const LoopPlan& plan, const Tile& tile) {
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t col = 0; col < tile.cols; ++col) {
      const auto at = [&](size_t i) {
        return tile.offset[i] + row * plan.rows().stride[i] + col * plan.cols().stride[i];
      };
      pairs.emplace_back(at(0), at(1));
    }
  }
}

TEST(Tad, OffsetsMatchTheStridesAlongAnyAxes) {
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Views views(seed);
    const NDArray array = views.view(views.shape());
    const auto along = static_cast<AxisSet>(views.between(0, 15));
    const TadPack pack(array, along);
    const std::vector<int64_t> expected = offsets_of(array, ~along);
    ASSERT_EQ(offsets_of(pack.first()), offsets_of(array, along)) << "seed " << seed;
    ASSERT_EQ(pack.count(), std::ssize(expected)) << "seed " << seed;
    const int64_t start = views.between(0, pack.count() - 1);
    OffsetGrid::Cursor cursor(pack, start);
    for (int64_t n = start; n < pack.count(); ++n, cursor.advance()) {
      ASSERT_EQ(pack.offset(n), expected[n]) << "seed " << seed;
      ASSERT_EQ(cursor.offset(), expected[n]) << "seed " << seed;
    }
  }
}

TEST(LoopPlanner, TilesAndRectanglesPairEveryElementOnce) {
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    Views views(seed);
    const NDArray a = views.view(views.shape());
    const NDArray b = views.view(a.shape(), DataType::kInt64);
    OffsetPairs expected;
    const std::vector<int64_t> of_b = offsets_of(b);
    for (const int64_t offset : offsets_of(a)) expected.emplace_back(offset, of_b[expected.size()]);

    const LoopPlan logical({&a, &b}, LoopOrder::kLogical);
    const int64_t begin = views.between(0, a.size() - 1);
    const int64_t end = views.between(begin, a.size());
    OffsetPairs ranged;
    logical.for_each_rectangle(begin, end, [&](const Tile& tile) { append_tile(ranged, logical, tile); });
    ASSERT_EQ(ranged, OffsetPairs(expected.begin() + begin, expected.begin() + end)) << "seed " << seed;

    const LoopPlan fastest({&a, &b}, LoopOrder::kFastest);
    const TileShape shape = fastest.tile_shape(views.between(1, 20));
    const int64_t middle = views.between(0, fastest.tile_count(shape));
    OffsetPairs tiled;
    const auto visit = [&](const Tile& tile) { append_tile(tiled, fastest, tile); };
    fastest.for_each_tile(shape, 0, middle, visit);
    fastest.for_each_tile(shape, middle, fastest.tile_count(shape), visit);
    std::ranges::sort(tiled);
    std::ranges::sort(expected);
    ASSERT_EQ(tiled, expected) << "seed " << seed;
  }
}

TEST(LoopPlanner, MergesPermutedOperandsIntoOneRun) {
  const NDArray a = NDArray::empty(DataType::kFloat32, {3, 1, 4, 5}).permute({3, 0, 2, 1});
  const NDArray scalar = NDArray::scalar(1.0F);
  const LoopPlan plan({&a, &a, &scalar}, LoopOrder::kFastest);
  EXPECT_EQ(plan.rows().length, 1);
  EXPECT_EQ(plan.cols().length, 60);
  EXPECT_EQ(plan.cols().stride, (OperandBytes{4, 4, 0, 0}));
}

TEST(Overlaps, AreExact) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    Views views(seed);
    const NDArray a = views.view(views.shape(), DataType::kUInt8);
    const NDArray b = views.view(views.shape(), DataType::kInt32);
    const std::set<const std::byte*> of_a = bytes_of(a);
    const bool shared =
        std::ranges::any_of(bytes_of(b), [&](const std::byte* byte) { return of_a.contains(byte); });
    ASSERT_EQ(overlap(a, b), shared ? Overlap::kYes : Overlap::kNo) << "seed " << seed;
    ASSERT_EQ(self_overlap(a), std::ssize(of_a) < a.size() ? Overlap::kYes : Overlap::kNo) << "seed " << seed;
  }
}

TEST(ParallelFor, CoversEachItemOnceInTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  std::vector<std::atomic<int>> visits(100000);
  std::atomic<int> wrong{0};
  for (int round = 0; round < 20; ++round) {
    parallel_for({std::ssize(visits), 7, 3}, [&](int64_t begin, int64_t end, int worker) {
      if (worker < 0 || worker >= 3 || std::fegetround() != FE_UPWARD) ++wrong;
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
  }
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(wrong, 0);
  EXPECT_TRUE(std::ranges::all_of(visits, [](const std::atomic<int>& count) { return count == 20; }));
}

TEST(ParallelFor, PassesAnExceptionToTheCaller) {
  const auto body = [](int64_t begin, int64_t end, int /*worker*/) {
    if (begin <= 900 && end > 900) throw std::range_error("item 900");
  };
  EXPECT_THROW(parallel_for({1000, 1, 4}, body), std::range_error);
}

}  // namespace
}  // namespace tadpole
