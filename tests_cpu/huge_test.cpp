// More than 2^31 elements through each mask op. It needs about 9 GB, so it runs only on request.
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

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

NDArray run(const char* op, const std::vector<NDArray>& inputs) {
  return find_op(op).run(inputs).at(0);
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

TEST(Huge, MaskOpsPassTwoToThe31Elements) {
  const char* wanted = std::getenv("TADPOLE_TEST_HUGE");
  if (wanted == nullptr || std::string_view(wanted) != "1")
    GTEST_SKIP() << "set TADPOLE_TEST_HUGE=1 (needs 9 GB)";

  const Positions marked{5, kBoundary - 1, kBoundary, kBoundary + 77, kLength - 1};
  const NDArray mask = filled(kLength, 0);
  const NDArray x = filled(kLength, 200);
  std::vector<uint8_t> marks;
  Positions coordinates;
  for (const int64_t position : marked) {
    mask.data<uint8_t>()[position] = 1;
    x.data<uint8_t>()[position] = marks.emplace_back(marks.size() + 1);
    coordinates.push_back(position / kColumns);
    coordinates.push_back(position % kColumns);
  }
  const NDArray nine = NDArray::scalar<uint8_t>(9);

  EXPECT_EQ(run("nonzero", {mask}).to_vector<int64_t>(), marked);
  EXPECT_EQ(run("nonzero", {mask.reshape({kRows, kColumns})}).to_vector<int64_t>(), coordinates);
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
  const NDArray blanked = run("select", {rows, x.reshape({kRows, kColumns}),
                                         NDArray::scalar<uint8_t>(200).broadcast_to({kRows, kColumns})});
  EXPECT_EQ(positions_without(blanked, 200), (Positions{5, kBoundary - 1, kLength - 1}));
}

}  // namespace
}  // namespace tadpole
