// What the conformance cases cannot show of matmul and matmul_top_k: inexact sums, offsets past 32 bits, and
// threads.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <future>
#include <string>
#include <vector>

#include "conformance/random.h"
#include "process_support.h"
#include "runtime/simd_target.h"
#include "tadpole/op.h"

namespace tadpole {
namespace {

using Floats = std::vector<float>;
using Indices = std::vector<int64_t>;

constexpr int64_t kBoundary = int64_t{1} << 31;

NDArray random_floats(const Shape& shape, uint64_t seed) {
  conformance::Random random(seed);
  NDArray array = NDArray::empty(DataType::kFloat32, shape);
  auto* values = array.data<float>();
  for (int64_t i = 0; i < array.size(); ++i) values[i] = static_cast<float>(random.between(-9999, 9999)) / 7;
  return array;
}

/// Zeros that take no memory until they are written.
NDArray sparse_floats(const Shape& shape, const Shape& strides) {
  const size_t bytes = sizeof(float) * (shape[0] * strides[0] + shape[1] * strides[1]);
  void* data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return NDArray::wrap(data, DataType::kFloat32, shape, strides, {},
                       std::shared_ptr<void>(data, [bytes](void* start) { munmap(start, bytes); }));
}

Floats product_of(const NDArray& a, const NDArray& b) {
  return find_op("matmul").run({a, b})[0].to_vector<float>();
}

std::pair<Floats, Indices> best_of(const std::vector<NDArray>& inputs, int64_t k) {
  const std::vector<NDArray> found = find_op("matmul_top_k").run(inputs, {{"k", k}});
  return {found[0].to_vector<float>(), found[1].to_vector<int64_t>()};
}

class Matmul : public testing::Test {
 protected:
  void TearDown() override { set_thread_limit(0); }

 private:
  tbb::global_control workers_{tbb::global_control::max_allowed_parallelism, 8};
};

TEST_F(Matmul, InexactSumsHaveTheSameBitsAtAnyThreadCount) {
  const NDArray queries = random_floats({300, 600}, 1);
  const NDArray items = random_floats({1500, 600}, 2);
  const NDArray mask = NDArray::empty(DataType::kUInt8, {1500});
  for (int64_t i = 0; i < mask.size(); ++i) mask.data<uint8_t>()[i] = i % 3;
  const auto results = [&] {
    return std::tuple(product_of(queries, items.permute({1, 0})), best_of({queries, items}, 7),
                      product_of(queries.reshape({-1, 1, 60}), queries.reshape({-1, 60, 1})),
                      product_of(queries.reshape({-1, 5, 6}), queries.reshape({-1, 6, 5})),
                      best_of({queries.slice(0, 0, 30), items, mask}, 7));
  };
  set_thread_limit(1);
  const auto serial = results();
  for (const int threads : {2, 3, 8}) {
    set_thread_limit(threads);
    EXPECT_TRUE(results() == serial) << threads << " threads";
  }
}

TEST_F(Matmul, TilesThatGrowForFewThreadsKeepTheirBits) {
  constexpr int64_t kDepth = 530;
  const NDArray values = random_floats({600 * kDepth}, 1);
  const NDArray halves =
      find_op("cast").run({values.slice(0, 0, 300 * kDepth)}, {{"dtype", DataType::kBFloat16}})[0];
  const NDArray windows = values.view({300, kDepth}, {1, 200});
  // The last right factor leaves a thin tile, which is summed in another order.
  const std::pair<NDArray, NDArray> factors[] = {
      {values.view({300, kDepth}, {kDepth, 1}), values.view({kDepth, 520}, {520, 1})},
      {windows, values.view({kDepth, 256}, {1, kDepth})},
      {halves.view({256, kDepth}, {1, 256}), values.view({kDepth, 256}, {256, 1})},
      {values.view({128, kDepth}, {kDepth, 1}), values.view({kDepth, 901}, {1, 300})}};
  for (const auto& [a, b] : factors) {
    set_thread_limit(8);
    const Floats expected = product_of(a, b);
    for (const int threads : {1, 2}) {
      set_thread_limit(threads);
      EXPECT_TRUE(product_of(a, b) == expected) << to_string(b.shape()) << ", " << threads << " threads";
    }
  }
}

/// Stored by rows or by columns, with NaNs in the gaps between them.
template <typename T>
NDArray whole_numbers(int64_t rows, int64_t cols, bool by_columns, conformance::Random& random) {
  if (by_columns) return whole_numbers<T>(cols, rows, false, random).permute({1, 0});
  const int64_t pitch = cols + 3 * random.between(0, 1);
  const NDArray array = NDArray::empty(dtype_of<T>(), {rows, pitch});
  T* values = array.data<T>();
  for (int64_t i = 0; i < array.size(); ++i) {
    values[i] = i % pitch < cols ? static_cast<T>(random.between(-9, 9)) : NAN;
  }
  return array.slice(1, 0, cols);
}

template <typename T>
void expect_exact_product(const NDArray& a, const NDArray& b, const NDArray& out) {
  const int64_t rows = a.shape()[0];
  const int64_t depth = a.shape()[1];
  const int64_t cols = b.shape()[1];
  const std::vector<T> left = a.to_vector<T>();
  const std::vector<T> right = b.to_vector<T>();
  std::vector<T> expected(rows * cols);
  for (int64_t i = 0; i < rows * depth; ++i) {
    for (int64_t col = 0; col < cols; ++col)
      expected[i / depth * cols + col] += left[i] * right[i % depth * cols + col];
  }
  find_op("matmul").run_into({a, b}, {out});
  EXPECT_TRUE(out.to_vector<T>() == expected)
      << rows << " x " << depth << " x " << cols << ", strides " << to_string(a.strides())
      << to_string(b.strides()) << to_string(out.strides());
}

/// Few of the random shapes have a thin output and no gaps in their factors.
template <typename T>
void expect_exact_thin_products() {
  conformance::Random random(sizeof(T));
  for (const int64_t cols : {2, 3, 4, 7, 8, 16, 17}) {
    for (const int64_t rows : {1, 2}) {
      const int64_t depth = 16500 / cols + 8000 * (cols % 2);
      const NDArray a = whole_numbers<T>(rows, depth, false, random).copy();
      const NDArray b = whole_numbers<T>(depth, cols, false, random).copy();
      expect_exact_product<T>(a, b, whole_numbers<T>(rows, cols, false, random));
      expect_exact_product<T>(b.permute({1, 0}), a.permute({1, 0}),
                              whole_numbers<T>(cols, rows, false, random));
    }
  }
  for (const int64_t rows : {13, 48, 49}) {
    expect_exact_product<T>(whole_numbers<T>(rows, 101, false, random),
                            whole_numbers<T>(101, 99, true, random),
                            whole_numbers<T>(rows, 99, false, random));
  }
}

/// The stacks have no gaps, and the output is followed by a matrix that must stay as it is.
template <typename T>
void expect_exact_tiny_products() {
  conformance::Random random(sizeof(T));
  constexpr int64_t kShapes[][3] = {{1, 1, 1},   {1, 1, 7}, {3, 1, 1}, {2, 1, 3}, {8, 1, 8},
                                    {15, 1, 15}, {1, 3, 1}, {2, 2, 2}, {3, 3, 3}, {4, 4, 4},
                                    {16, 1, 16}, {2, 5, 3}, {7, 2, 1}, {1, 7, 2}};
  for (const auto& [rows, depth, cols] : kShapes) {
    const int64_t count = random.between(60, 90);
    const NDArray a = whole_numbers<T>(count, rows * depth, false, random).copy();
    const NDArray b = whole_numbers<T>(count, depth * cols, false, random).copy();
    const NDArray out = NDArray::scalar(T{99}).broadcast_to({count + 1, rows, cols}).copy();
    std::vector<T> expected = out.to_vector<T>();
    for (int64_t n = 0; n < count * rows * cols; ++n) {
      const T* left = a.data<T>() + n / cols * depth;
      const T* right = b.data<T>() + n / cols / rows * depth * cols + n % cols;
      expected[n] = 0;
      for (int64_t i = 0; i < depth; ++i) expected[n] += left[i] * right[i * cols];
    }
    find_op("matmul").run_into({a.reshape({count, rows, depth}), b.reshape({count, depth, cols})},
                               {out.slice(0, 0, count)});
    EXPECT_EQ(std::memcmp(out.bytes(), expected.data(), expected.size() * sizeof(T)), 0)
        << rows << " x " << depth << " x " << cols;
  }
}

template <typename T>
void expect_exact_products() {
  constexpr std::array kLengths{1,  1,  2,  3,  4,   5,   6,   7,    12,   13,  16,
                                17, 33, 48, 65, 100, 257, 530, 1030, 2100, 8300};
  conformance::Random random(sizeof(T));
  const auto length = [&] { return int64_t{kLengths.at(random.between(0, std::ssize(kLengths) - 1))}; };
  for (int done = 0; done < 240;) {
    const int64_t rows = length();
    const int64_t cols = length();
    const int64_t depth = length();
    if (rows * cols * depth > 2'000'000 || (rows + cols) * depth + rows * cols > 100'000) continue;
    const NDArray a = whole_numbers<T>(rows, depth, (done & 1) != 0, random);
    const NDArray b = whole_numbers<T>(depth, cols, (done & 2) != 0, random);
    expect_exact_product<T>(a, b, whole_numbers<T>(rows, cols, (done & 4) != 0, random));
    ++done;
  }
}

TEST_F(Matmul, EveryEdgeOfABlockIsExactOnEveryTarget) {
  const std::string original = simd_target();
  for (const std::string& target : supported_simd_targets()) {
    SCOPED_TRACE(target);
    set_simd_target(target);
    expect_exact_products<float>();
    expect_exact_products<double>();
    expect_exact_thin_products<float>();
    expect_exact_thin_products<double>();
    expect_exact_tiny_products<float>();
    expect_exact_tiny_products<double>();
  }
  set_simd_target(original);
}

TEST_F(Matmul, EqualFloat32ItemsTie) {
  const NDArray items = random_floats({1, 100}, 5).broadcast_to({1000, 100}).copy();
  const Indices found = best_of({random_floats({70, 100}, 6), items}, 30).second;
  for (int64_t i = 0; i < std::ssize(found); ++i) ASSERT_EQ(found[i], i % 30);
}

TEST_F(Matmul, HalvesSumInFloat32) {
  const NDArray ones = NDArray::scalar(Float16(1)).broadcast_to({5000});
  EXPECT_EQ(static_cast<float>(find_op("matmul").run({ones, ones})[0].at<Float16>({})), 5000);
}

TEST_F(Matmul, LongRowsOfHalvesTimesAFewVectorsAreExact) {
  conformance::Random random(1);
  const NDArray vectors = whole_numbers<float>(3, 1100, false, random);
  for (const bool by_columns : {false, true}) {
    const NDArray matrix = whole_numbers<float>(70, 1100, by_columns, random);
    const NDArray halves = NDArray::empty(DataType::kFloat16, {70 * 1100})
                               .view({70, 1100}, by_columns ? Shape{1, 70} : Shape{1100, 1});
    find_op("cast").run_into({matrix}, {halves}, {{"dtype", DataType::kFloat16}});
    const NDArray turned = vectors.permute({1, 0});
    EXPECT_EQ(product_of(halves, turned), product_of(matrix, turned));
    EXPECT_EQ(product_of(vectors, halves.permute({1, 0})), product_of(vectors, matrix.permute({1, 0})));
  }
}

TEST_F(Matmul, HalvesRankBeforeTheyRound) {
  const NDArray query = NDArray::scalar(Float16(1)).broadcast_to({1, 2});
  const NDArray items =
      NDArray::from<Float16>({2, 2}, {Float16(2048), Float16(0), Float16(2048), Float16(1)});
  const std::vector<NDArray> found = find_op("matmul_top_k").run({query, items}, {{"k", 2}});
  EXPECT_EQ(found[1].to_vector<int64_t>(), (Indices{1, 0}));
  for (const Float16 score : found[0].to_vector<Float16>()) EXPECT_EQ(static_cast<float>(score), 2048);
}

TEST_F(Matmul, AnAllowedItemThatScoresMinusInfinityKeepsItsIndex) {
  const NDArray query = NDArray::scalar(1.0F).broadcast_to({2, 1});
  const NDArray items = NDArray::from<float>({3, 1}, {5, -INFINITY, 4});
  const NDArray mask = NDArray::from<bool>({2, 3}, {false, true, true, false, false, false});
  const auto [scores, indices] = best_of({query, items, mask}, 3);
  EXPECT_EQ(scores, (Floats{4, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY}));
  EXPECT_EQ(indices, (Indices{2, 1, -1, -1, -1, -1}));
}

TEST_F(Matmul, NanScoresTieAndKeepTheirSigns) {
  const NDArray query = NDArray::scalar(1.0F).broadcast_to({2, 1});
  const auto [scores, indices] = best_of({query, NDArray::from<float>({3, 1}, {-5, -NAN, NAN})}, 3);
  EXPECT_EQ(indices, (Indices{1, 2, 0, 1, 2, 0}));
  EXPECT_TRUE(std::isnan(scores[0]) && std::signbit(scores[0]));
  EXPECT_TRUE(std::isnan(scores[1]) && !std::signbit(scores[1]));
  EXPECT_EQ(scores[2], -5);
}

TEST_F(Matmul, StridesAndOffsetsMayPass32Bits) {
  constexpr int64_t kSide = 20;
  const NDArray dense = NDArray::empty(DataType::kFloat32, {kSide, kSide});
  for (int64_t i = 0; i < dense.size(); ++i) dense.data<float>()[i] = static_cast<float>(i * i % 23);
  const Floats expected = product_of(dense, dense);
  for (const int64_t pitch : {kBoundary / kSide, kBoundary / 8, kBoundary + kSide}) {
    for (const Shape& strides : {Shape{pitch, 1}, Shape{1, pitch}}) {
      SCOPED_TRACE(to_string(strides));
      const NDArray spread = sparse_floats(dense.shape(), strides);
      const NDArray out = sparse_floats(dense.shape(), strides);
      for (int64_t i = 0; i < dense.size(); ++i)
        spread.at<float>({i / kSide, i % kSide}) = dense.data<float>()[i];
      find_op("matmul").run_into({spread, spread}, {out});
      EXPECT_EQ(out.to_vector<float>(), expected);
      EXPECT_EQ(best_of({spread, spread}, 3), best_of({dense, dense}, 3));
    }
  }
}

TEST_F(Matmul, LengthsMayPass32Bits) {
  const char* wanted = std::getenv("TADPOLE_TEST_HUGE");
  if (wanted == nullptr || std::string_view(wanted) != "1") GTEST_SKIP() << "set TADPOLE_TEST_HUGE=1 (slow)";

  const NDArray column = sparse_floats({kBoundary + 10, 1}, {1, 1});
  column.at<float>({5, 0}) = 2;
  column.at<float>({kBoundary + 7, 0}) = 3;
  EXPECT_EQ(product_of(column.permute({1, 0}), column), Floats{13});
  EXPECT_EQ(best_of({NDArray::from<float>({1, 1}, {2}), column}, 3),
            std::pair(Floats{6, 4, 0}, Indices{kBoundary + 7, 5, 0}));
}

TEST_F(Matmul, TwoHundredCallersGetTheirOwnResults) {
  const NDArray rows = random_floats({310, 110}, 3);
  const auto product_for = [&](int caller) {
    return product_of(rows.slice(0, caller, 110), rows.slice(0, 0, 110));
  };
  std::promise<void> go;
  const std::shared_future<void> started = go.get_future();
  std::vector<std::future<Floats>> callers(200);
  for (int caller = 0; caller < std::ssize(callers); ++caller) {
    callers[caller] = std::async(std::launch::async, [&, started, caller] {
      started.wait();
      return product_for(caller);
    });
  }
  go.set_value();
  for (int caller = 0; caller < std::ssize(callers); ++caller) {
    EXPECT_TRUE(callers[caller].get() == product_for(caller)) << caller;
  }
}

TEST_F(Matmul, AChildForkedDuringProductsCanMultiply) {
  if (support::kIsSanitized) GTEST_SKIP() << "a sanitizer's malloc may be locked in the child";
  const NDArray square = random_floats({120, 120}, 4);
  const Floats expected = product_of(square, square);
  const std::vector<NDArray> inputs{square, square};
  const Op matmul = find_op("matmul");
  std::atomic<bool> done{false};
  std::atomic<int> started{0};
  const auto keep_busy = [&] {
    const std::vector<NDArray> out{square.copy()};
    matmul.run_into(inputs, out);
    ++started;
    while (!done) matmul.run_into(inputs, out);
  };
  const std::array busy{std::async(std::launch::async, keep_busy), std::async(std::launch::async, keep_busy)};
  while (started < 2) std::this_thread::yield();

  const std::vector<NDArray> out{square.copy()};
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // a deadlock fails the test instead of hanging it
      matmul.run_into(inputs, out);
      _exit(std::equal(expected.begin(), expected.end(), out[0].data<float>()) ? 0 : 1);
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
  done = true;
}

}  // namespace
}  // namespace tadpole
