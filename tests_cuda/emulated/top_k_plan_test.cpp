#include "cuda/order/top_k_plan.h"

#include <gtest/gtest.h>

#include <string>

#include "cuda/products/search_tiles.h"
#include "top_k_shapes.h"

namespace tadpole::cuda {
namespace {

constexpr int64_t kH100Threads = int64_t{132} * 2048;
constexpr int64_t kEmulatedThreads = 256;

/// The methods of all steps, each checked for what its kernel relies on.
std::string steps_of(TopKProblem problem, int64_t threads) {
  constexpr std::array kNames{"best", "rounds", "narrow", "wide", "sort"};
  std::string steps;
  for (int count = 0; count < 20; ++count) {
    const TopKPlan plan = plan_top_k(problem, threads);
    steps += kNames.at(static_cast<size_t>(plan.method));
    EXPECT_GE(problem.length / plan.pieces, problem.k);
    EXPECT_TRUE(plan.pieces == 1 || !plan.is_last);
    EXPECT_TRUE(plan.method == TopKMethod::kSort || ceil_div(problem.length, plan.pieces) <= 1 << 30);
    EXPECT_TRUE(plan.method != TopKMethod::kRounds || problem.length <= int64_t{plan.lanes} * kLaneRun);
    if (problem.sorted && plan.is_last) {
      EXPECT_TRUE(plan.method != TopKMethod::kNarrowRadix || problem.k <= 512);
      EXPECT_TRUE(plan.method != TopKMethod::kWideRadix || problem.k <= 2048);
    }
    if (plan.is_last) return steps;
    steps += " ";
    problem = {problem.rows, plan.pieces * problem.k, problem.k, problem.sorted, false};
  }
  ADD_FAILURE() << "no end to " << steps;
  return steps;
}

TEST(TopKPlan, TheTestedShapesTakeTheirWays) {
  for (const gpu::TopKShape& shape : gpu::kTopKShapes) {
    EXPECT_EQ(steps_of({shape.rows, shape.length, shape.k, true, false}, kEmulatedThreads), shape.steps)
        << shape.k << " of " << shape.length;
  }
}

TEST(TopKPlan, UsualShapesTakeFewLaunches) {
  EXPECT_EQ(steps_of({32, 128256, 50, true, false}, kH100Threads), "wide narrow");
  EXPECT_EQ(steps_of({1, 1 << 22, 100, true, false}, kH100Threads), "wide wide narrow");
  EXPECT_EQ(steps_of({16384, 64, 8, true, false}, kH100Threads), "rounds");
  EXPECT_EQ(steps_of({16, 100000, 2048, true, false}, kH100Threads), "wide wide");
  EXPECT_EQ(steps_of({1024, 4096, 10, true, true}, kH100Threads), "narrow");
  EXPECT_EQ(steps_of({4096, 1000, 1, true, false}, kH100Threads), "best");
}

TEST(TopKPlan, LanesFollowMemory) {
  EXPECT_EQ(plan_top_k({1 << 20, 4096, 1, true, false}, kH100Threads), (TopKPlan{TopKMethod::kBest, 1, 32}));
  EXPECT_EQ(plan_top_k({1024, 4096, 1, true, true}, kH100Threads),
            (TopKPlan{TopKMethod::kBest, 64, 1, false}));
}

TEST(TopKPlan, EveryProblemEndsWithinTheKernelsLimits) {
  for (const int64_t rows : {1, 1000, 1 << 22}) {
    for (int64_t length = 1; length < int64_t{1} << 36; length += length / 5 + 1) {
      for (int64_t k = 1; k <= length; k += k / 3 + 1) {
        for (const int form : {0, 1, 2, 3})
          steps_of({rows, length, k, form % 2 == 0, form >= 2}, kH100Threads);
      }
    }
  }
}

TEST(SearchTiles, OneTileNeedsNoRoomForEarlierItems) {
  EXPECT_EQ(choose_search_tiles(3, 1001, 10, 0, kH100Threads), (SearchTiles{3, 1001, 0, 1008}));
}

TEST(SearchTiles, ScratchDoesNotGrowWithTheProblem) {
  EXPECT_EQ(choose_search_tiles(64, 200000, 10, 0, kH100Threads), (SearchTiles{64, 135168, 16, 135184}));
  EXPECT_EQ(choose_search_tiles(1 << 20, 1LL << 33, 10, 0, kH100Threads),
            (SearchTiles{1024, 8448, 16, 8464}));
  EXPECT_EQ(choose_search_tiles(1, 1LL << 33, 10, 1024, kH100Threads), (SearchTiles{1, 8448, 16, 8464}));
}

TEST(SearchTiles, ALargeKTakesFewerQueries) {
  EXPECT_EQ(choose_search_tiles(1000, 1 << 30, 1 << 20, 0, kH100Threads),
            (SearchTiles{2, 4325376, 1 << 20, 5373952}));
}

}  // namespace
}  // namespace tadpole::cuda
