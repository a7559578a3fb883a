// The kernels for contiguous operands, around the lengths and alignments at which they take over, and the
// products that cuBLAS cannot be given whole.
#include <cmath>
#include <cstring>
#include <random>

#include "gpu.h"

namespace gpu {
namespace {

using namespace tadpole;

constexpr std::array kEachWidth{DataType::kUInt8, DataType::kUInt16, DataType::kUInt32, DataType::kUInt64};

NDArray random_bytes(DataType type, const Shape& shape, std::mt19937& random, bool half_zero = false) {
  NDArray array = NDArray::empty(type, shape);
  for (int64_t n = 0; n < array.size() * array.item_size(); ++n)
    array.bytes()[n] = static_cast<std::byte>(half_zero && random() % 2 == 0 ? 0 : random());
  return array;
}

testing::AssertionResult same_bytes(const NDArray& on_gpu, const NDArray& expected) {
  const NDArray actual = on_gpu.to(Device{});
  const auto size = static_cast<size_t>(expected.size() * expected.item_size());
  return testing::AssertionResult(actual.shape() == expected.shape() &&
                                  std::memcmp(actual.bytes(), expected.bytes(), size) == 0);
}

class FastPaths : public Test {};

TEST_F(FastPaths, WhereGivesTheCpusBytes) {
  std::mt19937 random(1);
  for (const DataType type : kEachWidth) {
    const int64_t tile = (type == DataType::kUInt8 ? 8192 : 16384) / size_of(type);
    for (const int64_t size : {tile - 1, tile, tile + 1, 3 * tile + 777}) {
      const NDArray cond = random_bytes(DataType::kUInt8, {size + 1}, random, true);
      const NDArray x = random_bytes(type, {size + 1}, random);
      const NDArray y = random_bytes(type, {size + 1}, random);
      // Bits 0 and 1 make x and y one value, and the later variants misalign one operand each.
      for (int variant = 0; variant < 7; ++variant) {
        const auto run = [&](Device device) {
          const auto side = [&](const NDArray& array, int bit, int shifted) {
            return array.to(device).slice(0, variant == shifted,
                                          variant < 4 && (variant & bit) != 0 ? 1 : size);
          };
          return where(side(cond, 0, 4), side(x, 1, 5), side(y, 2, 6));
        };
        EXPECT_TRUE(same_bytes(run(kDevice), run(Device{}))) << to_string(type) << size << ", " << variant;
      }
    }
  }
}

TEST_F(FastPaths, ARowGatherGivesTheCpusBytes) {
  std::mt19937 random(1);
  const NDArray indices = list_of({4, 0, -1, 2, 2, 1}).reshape({3, 2});
  for (const int64_t width : {1, 2, 4, 8, 16}) {
    for (const int64_t length : {15, 17, 63, 65, 513}) {
      const NDArray table = random_bytes(DataType::kUInt8, {2, 5, length, width}, random);
      EXPECT_TRUE(same_bytes(gather(table.to(kDevice), indices.to(kDevice), 1), gather(table, indices, 1)))
          << length << " of " << width;
    }
  }
}

TEST_F(FastPaths, ADeferredRowGatherGivesZerosForABadIndex) {
  const NDArray table = list_of(Integers(128, 7)).reshape({2, 64}).to(kDevice);
  const NDArray indices = list_of({2, 1}).to(kDevice);
  DeferredErrors errors(kDevice);
  const StreamScope scope(nullptr, &errors);
  Integers expected(64, 0);
  expected.resize(128, 7);
  EXPECT_EQ(gather(table, indices).to_vector<int64_t>(), expected);
  EXPECT_THROW(errors.check(), Error);
}

class Products : public Test {
 protected:
  void SetUp() override {
    Test::SetUp();
    if (!IsSkipped() && !has_cublas()) GTEST_SKIP() << "cuBLAS is not installed";
  }
};

NDArray matrix(DataType type, const Shape& shape, std::initializer_list<float> values) {
  return cast(NDArray::from<float>(shape, values), type).to(kDevice);
}

TEST_F(Products, MatmulSumsFromPositiveZero) {
  for (const DataType type :
       {DataType::kFloat16, DataType::kBFloat16, DataType::kFloat32, DataType::kFloat64}) {
    const NDArray product = matmul(matrix(type, {1, 2}, {-1, -2}), matrix(type, {2, 1}, {0, 0}));
    EXPECT_FALSE(std::signbit(cast(product, DataType::kFloat32).to_vector<float>()[0])) << to_string(type);
  }
  // A sum that is negative keeps its sign when it rounds to zero.
  const NDArray tiny = matrix(DataType::kFloat16, {1, 1}, {1e-4F});
  const NDArray product = matmul(tiny, matrix(DataType::kFloat16, {1, 1}, {-1e-4F}));
  EXPECT_TRUE(std::signbit(cast(product, DataType::kFloat32).to_vector<float>()[0]));
}

TEST_F(Products, MatmulTakesRowsThatLieFarApart) {
  constexpr int64_t kPitch = int64_t{1} << 30;
  const auto memory = allocate(2 * (2 * kPitch + 3));
  const NDArray wide = NDArray::wrap(memory.get(), DataType::kFloat16, {3, 3}, {kPitch, 1}, kDevice);
  // Rounding between the parts of the depth would lose the first column's ones beside 2048.
  const NDArray dense = matrix(DataType::kFloat16, {3, 3}, {1, 2, 3, 2048, 5, 6, 1, 8, 9});
  const NDArray ones = matrix(DataType::kFloat16, {3, 3}, {1, 1, 1, 1, 1, 1, 1, 1, 1});
  find_op("identity").run_into({dense}, {wide});
  for (const Shape& order : {Shape{0, 1}, Shape{1, 0}}) {
    EXPECT_TRUE(
        same_bytes(matmul(ones, wide.permute(order)), matmul(ones, dense.permute(order)).to(Device{})));
    EXPECT_TRUE(
        same_bytes(matmul(wide.permute(order), ones), matmul(dense.permute(order), ones).to(Device{})));
  }
  EXPECT_EQ(cast(matmul(ones, wide), DataType::kFloat32).to_vector<float>()[0], 2050);
  find_op("matmul").run_into({ones, dense}, {wide});
  EXPECT_TRUE(same_bytes(wide, matmul(ones, dense).to(Device{})));
}

}  // namespace
}  // namespace gpu
