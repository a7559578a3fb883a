// nearest with inexact sums, and with more items than one tile of the small emulated device holds.
#include <algorithm>
#include <random>

#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;

NDArray random_table(DataType type, const Shape& shape, std::mt19937& random) {
  const NDArray table = NDArray::empty(DataType::kFloat32, shape);
  std::uniform_real_distribution<float> element(0, 255);
  std::generate_n(table.data<float>(), table.size(), [&] { return element(random); });
  return cast(table, type);
}

class Nearest : public Test {};

TEST_F(Nearest, IntegersGiveTheCpusResultsUnderAPackedMask) {
  std::mt19937 random(1);
  const NDArray queries = random_table(DataType::kUInt8, {35, 3}, random);
  const NDArray items = random_table(DataType::kUInt8, {300, 3}, random);
  const NDArray mask = random_table(DataType::kUInt8, {35, 39}, random);
  for (int64_t metric = 0; metric < 4; ++metric) {
    const auto run = [&](Device device) {
      const std::vector<NDArray> found = find_op("nearest").run(
          {queries.to(device), items.to(device), mask.to(device)},
          {{"k", int64_t{5}}, {"metric", metric}, {"packed", true}, {"bit_offset", int64_t{11}}});
      return std::pair(found[0].to_vector<float>(), found[1].to_vector<int64_t>());
    };
    EXPECT_EQ(run(kDevice), run(Device{})) << metric;
  }
}

TEST_F(Nearest, AQueryHasTheSameBitsAloneOrInABatch) {
  std::mt19937 random(1);
  const NDArray queries = random_table(DataType::kFloat32, {11, 70}, random).to(kDevice);
  const NDArray items = random_table(DataType::kFloat32, {400, 70}, random).to(kDevice);
  for (int64_t metric = 0; metric < 3; ++metric) {
    const Arguments arguments{{"k", int64_t{20}}, {"metric", metric}};
    const std::vector<NDArray> batch = find_op("nearest").run({queries, items}, arguments);
    for (const int64_t query : {3, 10}) {
      const std::vector<NDArray> alone =
          find_op("nearest").run({queries.slice(0, query, 1), items}, arguments);
      EXPECT_EQ(alone[0].to_vector<float>(), batch[0].slice(0, query, 1).to_vector<float>()) << metric;
      EXPECT_EQ(alone[1].to_vector<int64_t>(), batch[1].slice(0, query, 1).to_vector<int64_t>()) << metric;
    }
  }
}

}  // namespace
}  // namespace gpu
