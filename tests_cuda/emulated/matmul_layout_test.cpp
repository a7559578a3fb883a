// Which factors cuBLAS takes where they lie, seen in the allocations of a call.
#include "emulator/controls.h"
#include "gpu.h"
#include "tadpole/ops.h"

namespace gpu {
namespace {

using tadpole::DataType;
using tadpole::NDArray;

int64_t allocations_of(const NDArray& a, const NDArray& b) {
  const int64_t before = emulator::counts().allocations;
  tadpole::matmul(a, b);
  return emulator::counts().allocations - before;
}

TEST(MatmulLayout, OnlyWhatCublasCannotTakeIsCopied) {
  const NDArray stack = NDArray::empty(DataType::kFloat32, {2, 3, 8, 8}, kDevice);
  const int64_t usual = allocations_of(stack, stack);
  EXPECT_EQ(usual, 2) << "the result and the workspace";
  EXPECT_EQ(allocations_of(stack.permute({0, 1, 3, 2}), stack), usual);
  EXPECT_EQ(allocations_of(stack.slice(2, 0, 4, 2), stack.slice(3, 1, 5)), usual);
  EXPECT_EQ(allocations_of(stack.slice(0, 0, 1), stack.slice(1, 0, 1)), usual);
  EXPECT_EQ(allocations_of(stack, stack.slice(3, 0, 4, 2)), usual + 1);
  EXPECT_EQ(allocations_of(stack.slice(2, 7, 8, -1), stack), usual + 1);
  EXPECT_EQ(allocations_of(NDArray::empty(DataType::kFloat16, {8, 8}, kDevice), stack), usual + 1);
}

}  // namespace
}  // namespace gpu
