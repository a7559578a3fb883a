// Copies in C, parameter inputs, a program's own ops, and freeing around a capture.
#include <array>
#include <optional>

#include "call_support.h"
#include "gpu.h"
#include "tadpole/op_boilerplate.h"

namespace gpu {
namespace {

using namespace tadpole;
using namespace support;

constexpr DLDevice kDlDevice{kDLCUDA, kDevice.id};

DECLARE_TYPES(test_fill_bytes) {
  op.summary("Sets every byte of an array like x.")
      .input("byte", INTEGER_TYPES, "The value, as int64.")
      .read_on_cpu()
      .input("x", ALL_TYPES, "Gives the shape and the device.")
      .output("out", "uint8.")
      .runs_on_cuda();
}
DECLARE_SHAPE_FN(test_fill_bytes) {
  return {{DataType::kUInt8, INPUT_VARIABLE(1).shape()}};
}
CUSTOM_OP_IMPL(test_fill_bytes, 2, 1, false, 0, 0) {
  const NDArray& out = OUTPUT_VARIABLE(0);
  require(cudaMemsetAsync(out.bytes(), static_cast<int>(INPUT_VARIABLE(0).at<int64_t>({0})),
                          static_cast<size_t>(out.size()), static_cast<cudaStream_t>(block.stream())));
}

DECLARE_TYPES(test_first) {
  op.summary("The first element.").input("x", INTEGER_TYPES, "int64.").output("out", "A scalar.");
}
DECLARE_SHAPE_FN(test_first) {
  return {{INPUT_VARIABLE(0).dtype(), {}}};
}
CUSTOM_OP_IMPL(test_first, 1, 1, false, 0, 0) {
  *OUTPUT_VARIABLE(0).data<int64_t>() = *INPUT_VARIABLE(0).data<int64_t>();
}

class Runtime : public Test {};

TEST_F(Runtime, AnOwnOpNeedsToOptIn) {
  const NDArray x = list_of({4, 5}).to(kDevice);
  EXPECT_TRUE(throws([&] { find_op("test_first").run({x}); }, {"test_first: ", "only for the CPU"},
                     ErrorCode::kUnsupported));
}

TEST_F(Runtime, AnOwnOpGetsTheStreamAndItsParametersOnTheCpu) {
  const Stream stream;
  const StreamScope scope(stream.get());
  const NDArray x = list_of({0, 0, 0}).to(kDevice);
  for (const NDArray& byte : {list_of({7}), list_of({9}).to(kDevice)}) {
    const NDArray out = find_op("test_fill_bytes").run({byte, x})[0];
    EXPECT_EQ(out.device(), kDevice);
    EXPECT_EQ(out.to_vector<uint8_t>(), std::vector<uint8_t>(3, byte.device() == kDevice ? 9 : 7));
  }
}

TEST_F(Runtime, TheTypedFunctionsTakeItsArrays) {
  const NDArray x = list_of({3, 1, 4, 2}).to(kDevice);
  EXPECT_EQ(slice(x, {1}, {2}).bytes(), x.bytes() + sizeof(int64_t));
  EXPECT_EQ(strided_slice(x, {3}, {0}, {-2}).to_vector<int64_t>(), (Integers{2, 1}));
  EXPECT_EQ(pad(x, {{1, -2}}, 8.0).to_vector<int64_t>(), (Integers{8, 3, 1}));
  EXPECT_EQ(pad(x, {{-3, 1}}, x.slice(0, 2, 1)).to_vector<int64_t>(), (Integers{2, 4}));
  EXPECT_EQ(x.reshape({2, 2}).permute({1, 0}).reshape({4}).to_vector<int64_t>(), (Integers{3, 4, 1, 2}));
  EXPECT_TRUE(throws([&] { pad(list_of({1}), {{1, 1}}, x.slice(0, 0, 1)); }, {"'value' is on cuda:0"}));
}

TEST_F(Runtime, HostCodeLeavesItsMemoryAlone) {
  const NDArray x = list_of({3, 1}).to(kDevice);
  EXPECT_EQ(to_string(x), "int64 [2] on cuda:0");
  EXPECT_TRUE(throws([&] { x.at<int64_t>({0}); }, {"cuda:0"}));
  EXPECT_TRUE(
      throws([&] { save_npy(testing::TempDir() + "on_gpu.npy", x); }, {"cuda:0"}, ErrorCode::kUnsupported));
}

TEST_F(Runtime, InfersShapesFromPlaceholders) {
  const NDArray x = NDArray::placeholder(DataType::kFloat32, {4, 9}, kDevice);
  const NDArray values = find_op("top_k").infer({x, list_of({2}).to(kDevice)})[0];
  EXPECT_EQ(values.shape(), (Shape{4, 2}));
  EXPECT_EQ(values.device(), kDevice);
  const NDArray unknown = NDArray::placeholder(DataType::kInt64, {}, kDevice);
  EXPECT_TRUE(throws([&] { find_op("top_k").infer({x, unknown}); }, {"'k'"}, ErrorCode::kNeedsValues));
}

TEST_F(Runtime, TheCApiCopiesBetweenAnyLayouts) {
  const Stream stream;
  Integers values = {1, 2, 3, 4};
  std::array<int64_t, 2> shape = {2, 2};
  std::array<int64_t, 2> columns_first = {1, 2};
  const DLTensor rows = cpu_tensor(values.data(), kInt64, shape);
  const DLTensor columns = cpu_tensor(values.data(), kInt64, shape, columns_first.data());
  tp_result* result = nullptr;
  ASSERT_TRUE(succeeds(tp_copy(&columns, kDlDevice, stream.get(), &result)));
  const DLTensor gpu_rows = *tp_result_tensor(result, 0);
  DLTensor gpu_columns = gpu_rows;
  gpu_columns.strides = columns_first.data();
  const auto after_copying = [&](const DLTensor& from, const DLTensor& to) {
    EXPECT_TRUE(succeeds(tp_copy_into(&from, &to, stream.get())));
    EXPECT_TRUE(succeeds(tp_copy_into(&gpu_rows, &rows, stream.get())));
    return values;
  };
  EXPECT_EQ(after_copying(gpu_rows, rows), (Integers{1, 3, 2, 4}));
  EXPECT_EQ(after_copying(rows, gpu_columns), (Integers{1, 2, 3, 4}));
  EXPECT_EQ(after_copying(gpu_rows, gpu_columns), (Integers{1, 3, 2, 4}));
  EXPECT_TRUE(succeeds(tp_copy_into(&gpu_rows, &columns, stream.get())));
  EXPECT_EQ(values, (Integers{1, 2, 3, 4}));
  tp_result_free(result);
  EXPECT_TRUE(succeeds(tp_synchronize(kDlDevice, stream.get())));
}

TEST_F(Runtime, AnOlderCallStructHasNoDeferredErrors) {
  const NDArray x = list_of({5}).to(kDevice);
  std::array<int64_t, 1> shape = {1};
  DLTensor tensor = cpu_tensor(x.bytes(), kInt64, shape);
  tensor.device = kDlDevice;
  const std::array inputs = {tensor, tensor};
  const Deferred deferred = make_deferred();
  tp_call call = call_of(inputs);
  call.deferred = deferred.get();
  call.struct_size = offsetof(tp_call, deferred);
  tp_result* result = nullptr;
  EXPECT_TRUE(fails_with(tp_op_run(op_named("gather"), &call, &result), TP_ERROR_INDEX_OUT_OF_RANGE));
  EXPECT_TRUE(succeeds(tp_deferred_check(deferred.get(), nullptr)));
}

TEST_F(Runtime, StreamScopesNest) {
  const NDArray x = list_of({5}).to(kDevice);
  DeferredErrors errors(kDevice);
  const StreamScope outer(nullptr, &errors);
  {
    const StreamScope inner(nullptr);
    EXPECT_TRUE(throws([&] { gather(x, x); }, {}, ErrorCode::kIndexOutOfRange));
  }
  gather(x, x);
  EXPECT_TRUE(throws([&] { errors.check(); }, {"gather: "}, ErrorCode::kIndexOutOfRange));
}

TEST_F(Runtime, AnOlderArrayMayBeDroppedDuringACapture) {
  const Stream stream;
  const StreamScope scope(stream.get());
  const NDArray x = list_of({1, 2}).to(kDevice);
  std::optional<NDArray> dropped = x.copy();
  const Graph graph(stream.get(), [&] {
    dropped.reset();
    EXPECT_TRUE(throws([] { synchronize(kDevice); }, {"capture"}, ErrorCode::kUnsupported));
    find_op("add").run_into({x, x}, {x});
  });
  graph.launch();
  graph.launch();
  EXPECT_EQ(x.copy().to_vector<int64_t>(), (Integers{4, 8}));
}

}  // namespace
}  // namespace gpu
