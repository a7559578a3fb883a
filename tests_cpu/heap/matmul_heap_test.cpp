// How much scratch matmul, matmul_top_k and nearest ask for.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "heap_meter.h"
#include "tadpole/op.h"

namespace tadpole {
namespace {

constexpr int64_t kMegabyte = 1 << 20;

NDArray zeros(const Shape& shape, DataType type = DataType::kFloat32) {
  NDArray array = NDArray::empty(type, shape);
  std::memset(array.bytes(), 0, array.size() * array.item_size());
  return array;
}

/// The lesser of two calls, because the first one sets things up.
int64_t scratch_of(const char* name, const std::vector<NDArray>& inputs, const std::vector<NDArray>& outputs,
                   const Arguments& arguments = {}) {
  int64_t least = INT64_MAX;
  for (int call = 0; call < 2; ++call) {
    const int64_t before = heap::used_so_far().bytes;
    find_op(name).run_into(inputs, outputs, arguments);
    least = std::min(least, heap::used_so_far().bytes - before);
  }
  return least;
}

class MatmulHeap : public testing::Test {
 protected:
  void SetUp() override {
    set_thread_limit(1);
    if (!heap::is_metered()) GTEST_SKIP() << "malloc can be metered only with glibc and without sanitizers";
  }
  void TearDown() override { set_thread_limit(0); }
};

TEST_F(MatmulHeap, ContiguousRowsOrColumnsNeedOnlyAPackedBlock) {
  constexpr int64_t kBlockBytes = 200 * (208 + 48 + 6) * sizeof(float);
  const auto layouts = [] {
    const NDArray window = zeros({2, 210, 220}).slice(1, 3, 200).slice(2, 5, 200);
    return std::vector{zeros({2, 200, 200}), window, window.permute({0, 2, 1}), window.slice(0, 1, 2, -1)};
  };
  for (const NDArray& a : layouts()) {
    for (const NDArray& b : layouts()) {
      for (const NDArray& out : layouts()) {
        EXPECT_LT(scratch_of("matmul", {a, b}, {out}), kBlockBytes + 2048)
            << to_string(a.strides()) << to_string(b.strides()) << to_string(out.strides());
      }
    }
  }
}

TEST_F(MatmulHeap, OtherOperandsPassThroughTiles) {
  const NDArray halves = zeros({2000, 4000}, DataType::kFloat16);
  const NDArray stepped = zeros({4000, 40}).slice(1, 0, 20, 2);
  EXPECT_LT(scratch_of("matmul", {halves, stepped}, {zeros({2000, 20})}), 3 * kMegabyte);
}

TEST_F(MatmulHeap, TopKNeedsUnder32MegabytesAtAnyThreadCount) {
  // Rows that overlap keep the test small.
  const NDArray items = zeros({200000 + 384}).view({200000, 384}, {1, 1});
  const NDArray queries = zeros({64, 384});
  const std::vector<NDArray> outputs{zeros({64, 10}), zeros({64, 10}, DataType::kInt64)};
  const NDArray shared = zeros({200000}, DataType::kUInt8);
  for (int64_t i = 0; i < shared.size(); i += 10) shared.data<uint8_t>()[i] = 1;
  const NDArray per_query = zeros({64, 200000}, DataType::kUInt8);
  const auto scratch_with = [&](const std::vector<NDArray>& inputs) {
    return scratch_of("matmul_top_k", inputs, outputs, {{"k", 10}});
  };
  EXPECT_LT(scratch_with({queries, items, shared}), kMegabyte);
  set_thread_limit(256);
  EXPECT_LT(scratch_with({queries, items}), 30 * kMegabyte);
  EXPECT_LT(scratch_with({queries, items, shared}), 30 * kMegabyte);
  EXPECT_LT(scratch_with({queries, items, per_query}), 30 * kMegabyte);
}

TEST_F(MatmulHeap, NearestNeedsUnder32MegabytesForAnyTable) {
  set_thread_limit(256);
  const auto scratch_with = [](int64_t queries, int64_t items, int64_t depth) {
    const NDArray zero = zeros({}, DataType::kInt8);
    const NDArray none_allowed = zeros({items / 8 + 1}, DataType::kUInt8);
    return scratch_of(
        "nearest", {zero.broadcast_to({queries, depth}), zero.broadcast_to({items, depth}), none_allowed},
        {zeros({queries, 10}), zeros({queries, 10}, DataType::kInt64)}, {{"k", 10}, {"packed", true}});
  };
  EXPECT_LT(scratch_with(64, int64_t{1} << 25, 384), 30 * kMegabyte);
  EXPECT_LT(scratch_with(1, int64_t{1} << 28, 16), 30 * kMegabyte);
  EXPECT_LT(scratch_with(2, 100, int64_t{1} << 28), 30 * kMegabyte);
}

}  // namespace
}  // namespace tadpole
