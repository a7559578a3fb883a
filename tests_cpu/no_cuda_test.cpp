// The device API in a build without the CUDA back end: the CPU works, and a GPU is a clear error.
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "call_support.h"
#include "tadpole/tadpole.hpp"

namespace tadpole {
namespace {

using namespace support;
using Floats = std::vector<float>;

constexpr Device kGpu{DeviceType::kCuda, 0};
constexpr const char* kReason = "device cuda:0 cannot be used: this build has no CUDA back end";

template <typename Action>
testing::AssertionResult lacks_back_end(const Action& action) {
  return throws(action, {kReason}, ErrorCode::kUnsupported);
}

/// Reading it would crash.
NDArray claimed_gpu_array() {
  return NDArray::wrap(reinterpret_cast<void*>(4096), DataType::kFloat32, {2, 3}, {}, kGpu);
}

TEST(NoCuda, RefusesEveryUseOfAGpu) {
  const NDArray claimed = claimed_gpu_array();
  EXPECT_EQ(devices(), std::vector{Device{}});
  EXPECT_TRUE(lacks_back_end([] { NDArray::empty(DataType::kFloat32, {0}, kGpu); }));
  EXPECT_TRUE(lacks_back_end([] { NDArray::scalar(1).to(kGpu); }));
  EXPECT_TRUE(lacks_back_end([] { synchronize(kGpu); }));
  EXPECT_TRUE(lacks_back_end([] { const DeferredErrors errors(kGpu); }));
  EXPECT_TRUE(lacks_back_end([&] { claimed.copy(); }));
  EXPECT_TRUE(lacks_back_end([&] { claimed.to_vector<float>(); }));
  EXPECT_TRUE(lacks_back_end([&] { claimed.permute({1, 0}).reshape({6}); }));
  EXPECT_TRUE(lacks_back_end([&] { nonzero(claimed); }));
  EXPECT_TRUE(lacks_back_end([&] { pad(NDArray::from<float>({1}, {1}), {{1, 1}}, claimed); }));
  EXPECT_TRUE(throws([&] { claimed.at<float>({0, 0}); }, {"cuda:0"}));
  EXPECT_EQ(to_string(claimed), "float32 [2, 3] on cuda:0");
}

TEST(NoCuda, TheCpuIgnoresStreamsAndReportsAtOnce) {
  DeferredErrors errors(Device{});
  const StreamScope scope(reinterpret_cast<void*>(4096), &errors);
  const NDArray x = NDArray::from<float>({2}, {0, 5});
  EXPECT_EQ(x.to(Device{}).bytes(), x.bytes());
  EXPECT_EQ(nonzero(x).to_vector<int64_t>(), std::vector<int64_t>{1});
  EXPECT_TRUE(throws([&] { gather(x, NDArray::scalar(2)); }, {"gather: "}, ErrorCode::kIndexOutOfRange));
  EXPECT_NO_THROW(errors.check());
  EXPECT_NO_THROW(synchronize(Device{}));
}

class CpuCopy : public testing::Test {
 protected:
  Floats values = {1, 2, 3, 4};
  std::array<int64_t, 2> shape = {2, 2};
  std::array<int64_t, 2> columns_first = {1, 2};
  DLTensor rows = cpu_tensor(values.data(), kFloat32, shape);
  DLTensor columns = cpu_tensor(values.data(), kFloat32, shape, columns_first.data());
};

TEST_F(CpuCopy, GivesANewTensorInCOrder) {
  tp_result* result = nullptr;
  ASSERT_TRUE(succeeds(tp_copy(&columns, {kDLCPU, 0}, nullptr, &result)));
  const auto* copied = static_cast<const float*>(tp_result_tensor(result, 0)->data);
  EXPECT_EQ(Floats(copied, copied + 4), (Floats{1, 3, 2, 4}));
  tp_result_free(result);
}

TEST_F(CpuCopy, MayOverlap) {
  EXPECT_TRUE(succeeds(tp_copy_into(&columns, &rows, nullptr)));
  EXPECT_EQ(values, (Floats{1, 3, 2, 4}));
}

TEST_F(CpuCopy, RefusesABadDestination) {
  DLTensor to = rows;
  to.dtype = kInt8;
  EXPECT_TRUE(is_invalid(tp_copy_into(&columns, &to, nullptr), {"int8", "expected float32"}));
  to = rows;
  to.ndim = 1;
  EXPECT_TRUE(is_invalid(tp_copy_into(&columns, &to, nullptr), {"[2]", "[2, 2]"}));
  to = rows;
  to.data = nullptr;
  EXPECT_TRUE(is_invalid(tp_copy_into(&columns, &to, nullptr), {"'to' has null data"}));
  EXPECT_TRUE(is_invalid(tp_copy_into(&columns, nullptr, nullptr), {"to is null"}));
  columns_first = {0, 1};
  EXPECT_TRUE(is_invalid(tp_copy_into(&rows, &columns, nullptr), {"overlap itself"}));
  EXPECT_EQ(values, (Floats{1, 2, 3, 4}));
}

TEST_F(CpuCopy, TheCApiRefusesAGpuAndNulls) {
  const DLDevice gpu{kDLCUDA, 0};
  tp_result* result = nullptr;
  tp_deferred* deferred = nullptr;
  columns.device = gpu;
  for (tp_error* error : {tp_copy(&rows, gpu, nullptr, &result), tp_copy_into(&rows, &columns, nullptr),
                          tp_copy_into(&columns, &rows, nullptr), tp_synchronize(gpu, nullptr),
                          tp_deferred_create(gpu, &deferred)}) {
    EXPECT_TRUE(fails_with(error, TP_ERROR_UNSUPPORTED, {kReason}));
  }
  EXPECT_EQ(result, nullptr);
  EXPECT_EQ(deferred, nullptr);
  for (tp_error* error : {tp_copy(nullptr, gpu, nullptr, &result), tp_copy(&rows, gpu, nullptr, nullptr),
                          tp_deferred_create(gpu, nullptr), tp_deferred_check(nullptr, nullptr)}) {
    EXPECT_TRUE(is_invalid(error, {"is null"}));
  }
  tp_deferred_free(nullptr);
}

}  // namespace
}  // namespace tadpole
