// More than 2^31 elements through the ops. The Sparse tests always run. The Huge ones need about 9 GB, so
// they run only on request.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <string_view>
#include <vector>

#include "call_support.h"
#include "tadpole/op.h"

namespace tadpole {
namespace {

constexpr int64_t kBoundary = int64_t{1} << 31;
constexpr int64_t kColumns = 1024;
constexpr int64_t kRows = kBoundary / kColumns + 3;
constexpr int64_t kLength = kRows * kColumns;

using Positions = std::vector<int64_t>;

NDArray filled(int64_t length, uint8_t value) {
  NDArray array = NDArray::empty(DataType::kUInt8, {length});
  std::memset(array.bytes(), value, length);
  return array;
}

NDArray run(const char* op, const std::vector<NDArray>& inputs, const Arguments& arguments = {}) {
  return find_op(op).run(inputs, arguments).at(0);
}

Positions positions_without(const NDArray& array, uint8_t value) {
  const uint8_t* data = array.data<uint8_t>();
  const std::vector<uint8_t> block(kColumns, value);
  Positions positions;
  for (int64_t first = 0; first < array.size() && positions.size() < 10 * kColumns; first += kColumns) {
    const int64_t count = std::min(kColumns, array.size() - first);
    if (std::memcmp(data + first, block.data(), count) == 0) continue;
    for (int64_t i = first; i < first + count; ++i) {
      if (data[i] != value) positions.push_back(i);
    }
  }
  return positions;
}

NDArray list_of(const Positions& values) {
  return NDArray::from<int64_t>({std::ssize(values)}, values);
}

bool are_huge_tests_wanted() {
  const char* wanted = std::getenv("TADPOLE_TEST_HUGE");
  return wanted != nullptr && std::string_view(wanted) == "1";
}

/// A long vector of one value, with a few marks on both sides of element 2^31.
class Marked : public testing::Test {
 protected:
  void mark(const NDArray& array) {
    x = array;
    for (size_t i = 0; i < marked.size(); ++i) x.data<uint8_t>()[marked[i]] = marks[i];
  }

  NDArray matrix() const { return x.reshape({kRows, kColumns}); }

  Positions marked_coordinates() const {
    Positions coordinates;
    for (const int64_t position : marked) {
      coordinates.push_back(position / kColumns);
      coordinates.push_back(position % kColumns);
    }
    return coordinates;
  }

  const Positions marked{5, kBoundary - 1, kBoundary, kBoundary + 77, kLength - 1};
  const std::vector<uint8_t> marks{5, 4, 3, 1, 2};
  NDArray x;
};

/// x is 0 but for the marks. Pages that are never written take no memory, so a test needs only the 2 GB of
/// one result.
class Sparse : public Marked {
 protected:
  void SetUp() override {
#ifdef TADPOLE_SANITIZED
    if (!are_huge_tests_wanted()) GTEST_SKIP() << "slow under the sanitizers; set TADPOLE_TEST_HUGE=1";
#endif
    mark(zeros(DataType::kUInt8, 1, {kLength}));
  }

  /// It has kLength elements of `width` bytes, and lasts as long as the test.
  NDArray zeros(DataType type, size_t width, const Shape& shape) {
    const size_t size = width * kLength;
    void* pages =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    mappings_.emplace_back(pages, [size](void* address) { munmap(address, size); });
    madvise(pages, size, MADV_HUGEPAGE);  // fewer faults, where the kernel allows it
    return NDArray::wrap(pages, type, shape);
  }

 private:
  std::vector<std::shared_ptr<void>> mappings_;
};

TEST_F(Sparse, MaskOpsPassTwoToThe31Elements) {
  EXPECT_EQ(run("nonzero", {x}).to_vector<int64_t>(), marked);
  EXPECT_EQ(run("boolean_mask", {x, x}).to_vector<uint8_t>(), marks);
  EXPECT_EQ(positions_without(run("where", {x, x, NDArray::scalar<uint8_t>(9)}), 9), marked);
}

TEST_F(Sparse, ElementwiseOpsPassTwoToThe31Elements) {
  EXPECT_EQ(positions_without(run("add", {matrix(), filled(kColumns, 7)}), 7), marked);
}

TEST_F(Sparse, IndexOpsPassTwoToThe31Elements) {
  const NDArray pairs =
      run("cast", {list_of(marked_coordinates()).reshape({5, 2})}, {{"dtype", DataType::kInt32}});
  find_op("scatter_add").run_into({x, list_of(marked), filled(5, 10)}, {x});
  find_op("scatter_nd_add").run_into({matrix(), pairs, filled(5, 100)}, {matrix()});
  const std::vector<uint8_t> sums{115, 114, 113, 111, 112};
  for (size_t i = 0; i < marked.size(); ++i) EXPECT_EQ(x.at<uint8_t>({marked[i]}), sums[i]);
  for (const char* op : {"gather", "gather_elements"})
    EXPECT_EQ(run(op, {x, list_of(marked)}).to_vector<uint8_t>(), sums);
  EXPECT_EQ(run("gather_nd", {matrix(), pairs}).to_vector<uint8_t>(), sums);
}

TEST_F(Sparse, OrderOpsPassTwoToThe31Elements) {
  x.at<uint8_t>({marked[3]}) = 9;
  EXPECT_EQ(run("argmax", {x}).at<int64_t>({}), marked[3]);
  EXPECT_EQ(find_op("top_k").run({x}, {{"k", 5}}).at(1).to_vector<int64_t>(),
            (Positions{marked[3], marked[0], marked[1], marked[2], marked[4]}));
}

TEST_F(Sparse, WindowOpsPassTwoToThe31Elements) {
  EXPECT_EQ(run("slice", {x, list_of({kBoundary - 1}), list_of({3})}).to_vector<uint8_t>(),
            (std::vector<uint8_t>{4, 3, 0}));
  Positions expected = marked;
  expected.push_back(kLength);
  EXPECT_EQ(positions_without(run("concat", {x, filled(1, 7)}), 0), expected);
  EXPECT_EQ(positions_without(run("pad", {filled(1, 7), list_of({kBoundary + 1, 5}).reshape({1, 2})}), 0),
            Positions{kBoundary + 1});
}

TEST_F(Sparse, ASearchPassesTwoToThe31Elements) {
  const NDArray items = zeros(DataType::kFloat32, sizeof(float), {kRows, kColumns});
  items.at<float>({kRows - 1, 7}) = 3;
  items.at<float>({4, 9}) = 2;
  const NDArray query = NDArray::scalar(1.0F).broadcast_to({1, kColumns});
  EXPECT_EQ(find_op("matmul_top_k").run({query, items}, {{"k", 2}}).at(1).to_vector<int64_t>(),
            (Positions{kRows - 1, 4}));
}

/// x is 200 but for the marks.
class Huge : public Marked {
 protected:
  void SetUp() override {
    if (!are_huge_tests_wanted()) GTEST_SKIP() << "set TADPOLE_TEST_HUGE=1 (needs 9 GB)";
    mark(filled(kLength, 200));
  }
};

TEST_F(Huge, MaskOpsPassTwoToThe31Elements) {
  const NDArray mask = filled(kLength, 0);
  for (const int64_t position : marked) mask.data<uint8_t>()[position] = 1;
  const NDArray nine = NDArray::scalar<uint8_t>(9);

  EXPECT_EQ(run("nonzero", {mask}).to_vector<int64_t>(), marked);
  EXPECT_EQ(run("nonzero", {mask.reshape({kRows, kColumns})}).to_vector<int64_t>(), marked_coordinates());
  EXPECT_EQ(run("boolean_mask", {x, mask}).to_vector<uint8_t>(), marks);
  {
    const NDArray chosen = run("where", {mask, x, nine});
    EXPECT_EQ(positions_without(chosen, 9), marked);
    for (size_t i = 0; i < marked.size(); ++i) EXPECT_EQ(chosen.at<uint8_t>({marked[i]}), marks[i]);
  }
  {
    // x is true throughout, so the result is huge too.
    const NDArray kept = run("boolean_mask", {x, x});
    ASSERT_EQ(kept.size(), kLength);
    EXPECT_EQ(positions_without(kept, 200), marked);
  }
  const NDArray rows = filled(kRows, 1);
  rows.at<uint8_t>({kBoundary / kColumns}) = 0;
  const NDArray blanked =
      run("select", {rows, matrix(), NDArray::scalar<uint8_t>(200).broadcast_to({kRows, kColumns})});
  EXPECT_EQ(positions_without(blanked, 200), (Positions{5, kBoundary - 1, kLength - 1}));
}

TEST_F(Huge, GatherPassesTwoToThe31Elements) {
  for (const char* op : {"gather", "gather_elements"})
    EXPECT_EQ(run(op, {x, list_of(marked)}).to_vector<uint8_t>(), marks);
  const NDArray unsigned_index = NDArray::scalar(static_cast<uint32_t>(marked[3]));
  EXPECT_EQ(run("gather", {x, unsigned_index}).at<uint8_t>({}), marks[3]);
  EXPECT_EQ(run("gather", {x, NDArray::scalar<int32_t>(-1)}).at<uint8_t>({}), marks[4]);
  const NDArray narrow_pairs =
      run("cast", {list_of(marked_coordinates()).reshape({5, 2})}, {{"dtype", DataType::kInt32}});
  EXPECT_EQ(run("gather_nd", {matrix(), narrow_pairs}).to_vector<uint8_t>(), marks);

  Positions every_row(kRows);
  std::iota(every_row.begin(), every_row.end(), 0);
  EXPECT_EQ(positions_without(run("gather", {matrix(), list_of(every_row)}), 200), marked);
  // x as the indices, into a table that holds 9 at 200.
  const NDArray table = filled(256, 0);
  table.at<uint8_t>({200}) = 9;
  EXPECT_EQ(positions_without(run("gather", {table, x}), 9), marked);
  x.at<uint8_t>({kBoundary + 1}) = 255;
  EXPECT_TRUE(support::throws(
      [&] {
        run("gather", {table.slice(0, 0, 201), x});
      },
      {"indices[2147483649] is 255"}, ErrorCode::kIndexOutOfRange));
}

TEST_F(Huge, ScatterPassesTwoToThe31Elements) {
  const NDArray plain = filled(5, 200);
  EXPECT_EQ(positions_without(run("scatter_upd", {x, list_of(marked), plain}), 200), Positions{});
  EXPECT_EQ(
      positions_without(
          run("scatter_nd_update", {matrix(), list_of(marked_coordinates()).reshape({5, 2}), plain}), 200),
      Positions{});
  // x as both the indices and the updates.
  EXPECT_EQ(run("scatter_max", {filled(201, 0), x, x}).slice(0, 0, 7).to_vector<uint8_t>(),
            (std::vector<uint8_t>{0, 1, 2, 3, 4, 5, 0}));

  find_op("scatter_elements")
      .run_into({x, list_of({kBoundary + 77}), filled(1, 199)}, {x}, {{"reduction", 1}});
  const NDArray last_row = NDArray::scalar<int32_t>(kRows - 1);
  find_op("scatter_max").run_into({matrix(), last_row, filled(kColumns, 200)}, {matrix()});
  EXPECT_EQ(positions_without(x, 200), (Positions{5, kBoundary - 1, kBoundary}));
}

TEST_F(Huge, OrderOpsPassTwoToThe31Elements) {
  const auto smallest = [](const NDArray& array, int64_t k, int64_t axis) {
    return find_op("top_k").run({array}, {{"k", k}, {"axis", axis}, {"largest", false}}).at(1);
  };
  EXPECT_EQ(smallest(x, 6, 0).to_vector<int64_t>(),
            (Positions{marked[3], marked[4], marked[2], marked[1], marked[0], 0}));
  EXPECT_EQ(smallest(matrix(), 2, 1).at<int64_t>({kRows - 1, 0}), kColumns - 1);
  EXPECT_EQ(run("argmin", {x}).at<int64_t>({}), marked[3]);
  EXPECT_EQ(run("argmax", {x}, {{"last_tie", true}}).at<int64_t>({}), kLength - 2);
  EXPECT_EQ(run("argmin", {matrix()}, {{"axis", 0}}).at<int64_t>({77}), kBoundary / kColumns);
  EXPECT_EQ(run("argmin", {matrix()}, {{"axis", 1}}).at<int64_t>({kRows - 1}), kColumns - 1);
  x.at<uint8_t>({kBoundary + 9}) = 201;
  EXPECT_EQ(positions_without(run("hardmax", {x}), 0), Positions{kBoundary + 9});
  const Arguments hot{{"depth", kLength}, {"dtype", DataType::kUInt8}};
  EXPECT_EQ(positions_without(run("onehot", {NDArray::scalar(marked[3])}, hot), 0), Positions{marked[3]});
}

TEST_F(Huge, PadAndSlicePassTwoToThe31Elements) {
  const auto moved_by = [&](int64_t distance) {
    Positions positions = marked;
    for (int64_t& position : positions) position += distance;
    return positions;
  };
  const auto pad = [](const NDArray& array, const Positions& amounts, const Arguments& arguments) {
    return run("pad", {array, list_of(amounts).reshape({array.rank(), 2})}, arguments);
  };
  EXPECT_EQ(positions_without(pad(x, {3, 9}, {{"mode", 1}}), 200), moved_by(3));
  EXPECT_EQ(positions_without(pad(matrix(), {2, 1, 0, 0}, {{"value", 200.0}}), 200), moved_by(2 * kColumns));
  EXPECT_EQ(positions_without(pad(filled(1, 7), {kBoundary + 1, 5}, {}), 0), Positions{kBoundary + 1});
  EXPECT_EQ(positions_without(run("slice", {x, list_of({2}), list_of({-1})}), 200), moved_by(-2));
}

}  // namespace
}  // namespace tadpole
