// What the conformance cases cannot show of nearest: inexact sums, which memory it reads, and long tables.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "blas/search/tile_order.h"
#include "conformance/random.h"
#include "runtime/simd_target.h"
#include "tadpole/op.h"

namespace tadpole {
namespace {

using Found = std::pair<std::vector<float>, std::vector<int64_t>>;

constexpr int64_t kDot = 0;
constexpr int64_t kCosine = 1;
constexpr int64_t kL2 = 2;
constexpr int64_t kHamming = 3;

NDArray real_vectors(const Shape& shape, uint64_t seed, DataType type = DataType::kFloat32) {
  conformance::Random random(seed);
  const NDArray array = NDArray::empty(DataType::kFloat32, shape);
  std::generate_n(array.data<float>(), array.size(),
                  [&] { return static_cast<float>(random.between(-9999, 9999)) / 79; });
  return find_op("cast").run({array}, {{"dtype", type}})[0];
}

NDArray all_allowed(int64_t items) {
  return NDArray::scalar(true).broadcast_to({items});
}

Found nearest_of(const std::vector<NDArray>& inputs, int64_t k, int64_t metric = kDot) {
  const std::vector<NDArray> found = find_op("nearest").run(inputs, {{"k", k}, {"metric", metric}});
  return {found[0].to_vector<float>(), found[1].to_vector<int64_t>()};
}

class Nearest : public testing::Test {
 protected:
  void TearDown() override {
    set_thread_limit(0);
    set_simd_target(original_target_);
  }

 private:
  std::string original_target_ = simd_target();
  tbb::global_control workers_{tbb::global_control::max_allowed_parallelism, 8};
};

/// The inputs are queries, items, a mask that allows all, and maybe scales.
void expect_the_same_bits_alone(std::vector<NDArray> inputs, int64_t metric) {
  constexpr int64_t kBest = 5;
  const NDArray queries = inputs[0];
  const NDArray items = inputs[1];
  const Found batch = nearest_of(inputs, kBest, metric);
  inputs[1] = items.permute({1, 0}).copy().permute({1, 0});
  EXPECT_EQ(nearest_of(inputs, kBest, metric), batch) << "by columns";
  inputs[1] = items;
  for (const int64_t row : {0, 5, 8}) {
    const auto scores = batch.first.begin() + row * kBest;
    const auto indices = batch.second.begin() + row * kBest;
    const Found expected{{scores, scores + kBest}, {indices, indices + kBest}};
    inputs[0] = queries.slice(0, row, 1);
    inputs[2] = all_allowed(items.shape()[0]);
    EXPECT_EQ(nearest_of(inputs, kBest, metric), expected) << "query " << row;
    inputs[2] = NDArray::scalar(false).broadcast_to({items.shape()[0]}).copy();
    for (const int64_t winner : expected.second) inputs[2].data<bool>()[winner] = true;
    EXPECT_EQ(nearest_of(inputs, kBest, metric), expected) << "query " << row << ", masked";
  }
}

TEST_F(Nearest, AQueryHasTheSameBitsAloneOrInABatchOnEveryTarget) {
  for (const DataType type : {DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16, DataType::kInt8}) {
    for (const int64_t depth : {3, 77, 16390}) {
      const int64_t count = depth > 100 ? 6 : 70;
      const NDArray queries = real_vectors({9, depth}, 1);
      const NDArray items = real_vectors({count, depth}, 2, type);
      for (const std::string& target : supported_simd_targets()) {
        set_simd_target(target);
        for (const int64_t metric : {kDot, kCosine, kL2}) {
          SCOPED_TRACE(testing::Message()
                       << target << ", " << to_string(type) << ", d " << depth << ", metric " << metric);
          expect_the_same_bits_alone({queries, items, all_allowed(count), real_vectors({count}, 3)}, metric);
        }
      }
    }
  }
}

/// The first rows are all the type's lowest, all its highest, and a tie with the first.
template <typename T>
NDArray byte_vectors(int64_t rows, int64_t depth, conformance::Random& random) {
  constexpr int64_t kLowest = std::is_signed_v<T> ? -128 : 0;
  NDArray array = NDArray::empty(dtype_of<T>(), {rows, depth});
  T* values = array.data<T>();
  for (int64_t i = 0; i < rows * depth; ++i)
    values[i] = static_cast<T>(kLowest + (i < 3 * depth ? i / depth % 2 * 255 : random.between(0, 255)));
  return array;
}

/// Ranks every allowed item by sums in int64, and compares that on every target.
template <typename T>
void expect_exact_bytes(int64_t query_count, int64_t item_count, int64_t depth, int64_t metric) {
  conformance::Random random(static_cast<uint64_t>(depth));
  const NDArray queries = byte_vectors<T>(query_count, depth, random);
  const NDArray items = byte_vectors<T>(item_count, depth + depth % 3, random).slice(1, 0, depth);
  const NDArray mask = all_allowed(item_count).copy();
  for (int64_t item = 4; depth % 2 == 1 && item < item_count; item += 5) mask.data<bool>()[item] = false;
  const std::vector<T> left = queries.to_vector<T>();
  const std::vector<T> right = items.to_vector<T>();
  const float sign = metric == kDot ? -1 : 1;
  Found expected;
  for (int64_t query = 0; query < query_count; ++query) {
    std::vector<std::pair<float, int64_t>> ranked;
    for (int64_t item = 0; item < item_count; ++item) {
      int64_t sum = 0;
      for (int64_t i = 0; i < depth; ++i) {
        const int64_t a = left[query * depth + i];
        const int64_t b = right[item * depth + i];
        sum += metric == kL2    ? (a - b) * (a - b)
               : metric == kDot ? a * b
                                : std::popcount(static_cast<uint8_t>(a ^ b));
      }
      if (mask.data<bool>()[item]) ranked.emplace_back(sign * static_cast<float>(sum), item);
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.resize(item_count, {INFINITY, -1});
    for (const auto& [key, item] : ranked) {
      expected.first.push_back(sign * key);
      expected.second.push_back(item);
    }
  }
  for (const std::string& target : supported_simd_targets()) {
    set_simd_target(target);
    EXPECT_TRUE(nearest_of({queries, items, mask}, item_count, metric) == expected)
        << target << ", " << to_string(items.dtype()) << ", " << query_count << " x " << depth << " x "
        << item_count << ", metric " << metric;
  }
}

TEST_F(Nearest, SumsOfBytesAreExactOnEveryTarget) {
  constexpr int64_t kShapes[][3] = {{4, 33, 1},   {5, 31, 3},    {8, 32, 4},    {13, 70, 63},
                                    {12, 65, 64}, {67, 300, 65}, {2, 40, 130},  {9, 35, 512},
                                    {4, 34, 513}, {1, 9, 1101},  {5, 4, 16385}, {4, 3, 140002}};
  for (const auto& [queries, items, depth] : kShapes) {
    for (const int64_t metric : {kDot, kL2}) {
      expect_exact_bytes<int8_t>(queries, items, depth, metric);
      expect_exact_bytes<uint8_t>(queries, items, depth, metric);
    }
    expect_exact_bytes<uint8_t>(queries, items, depth, kHamming);
  }
}

TEST_F(Nearest, InexactSumsHaveTheSameBitsAtAnyThreadCount) {
  const NDArray queries = real_vectors({9, 100}, 1);
  const NDArray items = real_vectors({8000, 100}, 2);
  set_thread_limit(1);
  const Found serial = nearest_of({queries, items}, 20, kCosine);
  for (const int threads : {2, 3, 8}) {
    set_thread_limit(threads);
    EXPECT_EQ(nearest_of({queries, items}, 20, kCosine), serial) << threads << " threads";
  }
}

TEST_F(Nearest, InexactScoresAreCloseToFloat64) {
  constexpr int64_t kDepth = 389;
  const NDArray query = real_vectors({kDepth}, 1);
  const NDArray items = real_vectors({50, kDepth}, 2);
  for (const int64_t metric : {kDot, kCosine, kL2}) {
    const auto [scores, indices] = nearest_of({query, items}, 50, metric);
    for (size_t place = 0; place < scores.size(); ++place) {
      const auto dot = [](const float* a, const float* b) {
        return std::inner_product(a, a + kDepth, b, 0.0);
      };
      const float* q = query.data<float>();
      const float* x = items.data<float>() + indices[place] * kDepth;
      const double lengths = std::sqrt(dot(q, q) * dot(x, x));
      const double expected[] = {dot(q, x), dot(q, x) / lengths, dot(q, q) + dot(x, x) - 2 * dot(q, x)};
      EXPECT_NEAR(scores[place], expected[metric], metric == kCosine ? 1e-6 : 5e-6 * lengths);
    }
  }
}

TEST_F(Nearest, AnItemHasACosineOfOneAndADistanceOfZeroWithItself) {
  const NDArray items = real_vectors({40, 389}, 1);
  std::vector<int64_t> rows(40);
  std::iota(rows.begin(), rows.end(), 0);
  EXPECT_EQ(nearest_of({items, items}, 1, kCosine), Found(std::vector<float>(40, 1), rows));
  EXPECT_EQ(nearest_of({items, items}, 1, kL2), Found(std::vector<float>(40, 0), rows));
}

TEST_F(Nearest, AnInfiniteScalePutsAnItemInfinitelyFar) {
  const NDArray items = NDArray::from<float>({2, 3}, {1, 2, 3, 1, 0, 3});
  const NDArray scales = NDArray::from<float>({2}, {INFINITY, INFINITY});
  EXPECT_EQ(nearest_of({items.slice(0, 0, 1), items, all_allowed(2), scales}, 2, kL2),
            Found({INFINITY, INFINITY}, {0, -1}));
}

TEST_F(Nearest, ReadsOnlyTheItemsThatASharedMaskAllows) {
  constexpr int64_t kItems = 90;
  constexpr int64_t kDepth = 37;
  const int64_t page = sysconf(_SC_PAGESIZE);
  auto* pages =
      static_cast<int8_t*>(mmap(nullptr, kItems * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(pages, MAP_FAILED);
  const NDArray mask = NDArray::scalar(false).broadcast_to({kItems}).copy();
  for (int64_t item = 1; item < kItems; item += 3) {
    mask.data<bool>()[item] = true;
    ASSERT_EQ(mprotect(pages + item * page, page, PROT_READ | PROT_WRITE), 0);
    pages[(item + 1) * page - 1] = static_cast<int8_t>(item);
  }
  // Each row ends where its page does.
  const NDArray items = NDArray::wrap(pages + page - kDepth, DataType::kInt8, {kItems, kDepth}, {page, 1});
  for (const std::string& target : supported_simd_targets()) {
    set_simd_target(target);
    for (const NDArray& one : {NDArray::scalar(int8_t{1}), NDArray::scalar(1.0F)}) {
      for (const int64_t queries : {1, 9}) {
        EXPECT_EQ(nearest_of({one.broadcast_to({queries, kDepth}), items, mask}, 1),
                  Found(std::vector<float>(queries, 88), std::vector<int64_t>(queries, 88)));
      }
    }
  }
  munmap(pages, kItems * page);
}

TEST_F(Nearest, ASharedMaskTooLongToCopyIsReadWhereItLies) {
  constexpr int64_t kItems = (int64_t{1} << 25) + 8;
  const NDArray bits = NDArray::scalar(uint8_t{0}).broadcast_to({kItems / 8}).copy();
  bits.data<uint8_t>()[1] = 0x02;
  bits.data<uint8_t>()[kItems / 8 - 1] = 0x80;
  const NDArray one = NDArray::scalar(1.0F);
  const std::vector<NDArray> found = find_op("nearest").run(
      {one.broadcast_to({2, 1}), one.broadcast_to({kItems, 1}), bits}, {{"k", 3}, {"packed", true}});
  EXPECT_EQ(found[1].to_vector<int64_t>(), (std::vector<int64_t>{9, kItems - 1, -1, 9, kItems - 1, -1}));
}

TEST_F(Nearest, TiesGoToTheLowerItemInATableThatRisesInSteps) {
  constexpr int64_t kItems = 300000;
  const NDArray items = NDArray::empty(DataType::kFloat32, {kItems, 1});
  for (const int64_t step : {7, 50000}) {
    std::vector<int64_t> expected;
    float* values = items.data<float>();
    for (int64_t item = 0; item < kItems; ++item) values[item] = static_cast<float>(item - item % step);
    for (int64_t start = (kItems - 1) / step * step; expected.size() < 100; start -= step) {
      for (int64_t item = start; item < std::min(start + step, kItems); ++item) expected.push_back(item);
    }
    expected.resize(100);
    for (const int threads : {1, 4}) {
      set_thread_limit(threads);
      EXPECT_EQ(nearest_of({NDArray::from<float>({1}, {1}), items}, 100).second, expected);
    }
  }
}

TEST(TileOrder, VisitsEachTileOnceAndTheLastOneFirst) {
  for (const int64_t tiles : {0, 1, 2, 3, 31, 64, 65, 1000}) {
    for (const int64_t probes : {1, 5, 32}) {
      const blas::TileOrder order(tiles, probes);
      std::vector<int> visits(tiles);
      for (int64_t step = 0; step < order.steps(); ++step) {
        if (order.tile_at(step) >= 0) ++visits.at(order.tile_at(step));
      }
      EXPECT_EQ(visits, std::vector<int>(tiles, 1));
      EXPECT_EQ(order.tile_at(0), tiles - 1);
    }
  }
}

}  // namespace
}  // namespace tadpole
