// Malformed calls of the C API. Each starts from a valid where and spoils one thing.
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "call_support.h"
#include "tadpole/config.h"
#include "tadpole/tadpole.h"

extern "C" int c99_client_count_nonzero(const float* values, int64_t length, int64_t* count);

namespace {

using namespace support;
using Pair = std::array<int64_t, 2>;

constexpr int64_t kHuge = int64_t{1} << 62;

class CApi : public testing::Test {
 protected:
  tp_error* run_into() { return tp_op_run_into(where, &call, &output, 1); }

  /// The same error from every entry point, with nothing written.
  void expect_refused(Fragments fragments, int32_t code = TP_ERROR_INVALID_ARGUMENT) {
    tp_result* result = nullptr;
    EXPECT_TRUE(fails_with(tp_op_run(where, &call, &result), code, fragments));
    EXPECT_EQ(result, nullptr);
    EXPECT_TRUE(fails_with(run_with_allocator([](DLTensor&) { return 1; }), code, fragments));
    expect_output_refused(fragments, code);
  }

  void expect_output_refused(Fragments fragments, int32_t code = TP_ERROR_INVALID_ARGUMENT) {
    EXPECT_TRUE(fails_with(run_into(), code, fragments));
    EXPECT_EQ(out, std::vector<float>(12));
  }

  tp_error* run_with_allocator(std::function<int32_t(DLTensor&)> allocator) {
    const auto forward = [](void* context, size_t /*index*/, DLTensor* tensor) {
      return (*static_cast<decltype(allocator)*>(context))(*tensor);
    };
    return tp_op_run_with_allocator(where, &call, forward, &allocator);
  }

  /// Makes every input one element, repeated.
  void repeat_inputs(Pair lengths) {
    shape = lengths;
    strides = {0, 0};
    for (DLTensor& input : inputs) input.strides = strides.data();
  }

  const tp_op* where = op_named("where");
  Pair shape{2, 3};
  Pair other_shape{2, 3};
  Pair strides{3, 1};
  std::array<uint8_t, 6> cond{1, 0, 1, 0, 0, 1};
  std::array<float, 7> x{1, 2, 3, 4, 5, 6, 7};
  std::array<float, 6> y{-1, -2, -3, -4, -5, -6};
  std::vector<float> out = std::vector<float>(12);
  std::vector<float> chosen{1, -2, 3, -4, -5, 6, 0, 0, 0, 0, 0, 0};
  std::array<DLTensor, 3> inputs{cpu_tensor(cond.data(), kBool, shape), cpu_tensor(x.data(), kFloat32, shape),
                                 cpu_tensor(y.data(), kFloat32, shape)};
  DLTensor output = cpu_tensor(out.data(), kFloat32, other_shape);
  tp_call call = call_of(inputs);
};

TEST_F(CApi, TheUnspoiledCallWorks) {
  EXPECT_TRUE(succeeds(run_into()));
  EXPECT_EQ(out, chosen);
}

TEST_F(CApi, WorksFromC99) {
  int64_t count = 0;
  EXPECT_EQ(c99_client_count_nonzero(chosen.data(), 12, &count), TP_OK);
  EXPECT_EQ(count, 6);
}

TEST_F(CApi, NullErrorsAndResultsAreHarmless) {
  EXPECT_EQ(tp_error_code(nullptr), TP_OK);
  EXPECT_STREQ(tp_error_message(nullptr), "");
  tp_error_free(nullptr);
  EXPECT_EQ(tp_result_count(nullptr), 0U);
  EXPECT_EQ(tp_result_tensor(nullptr, 0), nullptr);
  tp_result_free(nullptr);
}

TEST_F(CApi, AResultNeverAliasesAnInput) {
  inputs[0].ndim = 0;  // the whole of x is chosen
  tp_result* result = nullptr;
  ASSERT_TRUE(succeeds(tp_op_run(op_named("select"), &call, &result)));
  x.fill(0);
  EXPECT_EQ(static_cast<const float*>(tp_result_tensor(result, 0)->data)[5], 6);
  EXPECT_EQ(tp_result_tensor(result, 1), nullptr);
  tp_result_free(result);
}

TEST_F(CApi, RefusesNullParameters) {
  tp_result* result = nullptr;
  for (const auto function : {tp_op_run, tp_op_infer}) {
    EXPECT_TRUE(is_invalid(function(nullptr, &call, &result), {"op", "null"}));
    EXPECT_TRUE(is_invalid(function(where, nullptr, &result), {"call", "null"}));
    EXPECT_TRUE(is_invalid(function(where, &call, nullptr), {"result", "null"}));
  }
  EXPECT_TRUE(is_invalid(tp_op_run_into(nullptr, &call, &output, 1), {"op", "null"}));
  EXPECT_TRUE(is_invalid(tp_op_run_into(where, nullptr, &output, 1), {"call", "null"}));
  EXPECT_TRUE(is_invalid(tp_op_run_into(where, &call, nullptr, 1), {"outputs", "null"}));
  EXPECT_TRUE(is_invalid(tp_op_run_with_allocator(where, &call, nullptr, nullptr), {"allocator", "null"}));
}

TEST_F(CApi, RefusesNullLists) {
  for (const auto count : {&tp_call::num_iargs, &tp_call::num_targs, &tp_call::num_bargs}) {
    call.*count = 1;
    expect_refused({"args", "null"});
    call.*count = 0;
  }
  call.inputs = nullptr;
  expect_refused({"inputs", "null"});
}

TEST_F(CApi, RefusesNullDataAndShapes) {
  inputs[1].data = nullptr;
  expect_refused({"where: ", "x", "data"});
  inputs[1].byte_offset = 64;
  expect_refused({"where: ", "x", "data"});
  inputs[1] = inputs[2];
  inputs[1].shape = nullptr;
  expect_refused({"where: ", "shape", "null"});
  inputs[1] = inputs[2];
  output.data = nullptr;
  expect_output_refused({"where: ", "output", "data"});
}

TEST_F(CApi, RefusesAShortCallStruct) {
  for (const size_t size : {size_t{0}, sizeof(size_t), offsetof(tp_call, deferred) - 1}) {
    call.struct_size = size;
    expect_refused({"struct_size"});
  }
}

TEST_F(CApi, AcceptsTheFirstCallStruct) {
  call.struct_size = offsetof(tp_call, deferred);
  const std::vector<std::byte> older(reinterpret_cast<std::byte*>(&call),
                                     reinterpret_cast<std::byte*>(&call.deferred));
  EXPECT_TRUE(succeeds(tp_op_run_into(where, reinterpret_cast<const tp_call*>(older.data()), &output, 1)));
  EXPECT_EQ(out, chosen);
}

TEST_F(CApi, AcceptsALongerCallStruct) {
  struct {
    tp_call known;
    uint64_t appended;
  } newer{call, 0};
  newer.known.struct_size = sizeof(newer);
  EXPECT_TRUE(succeeds(tp_op_run_into(where, &newer.known, &output, 1)));
  EXPECT_EQ(out, chosen);
}

TEST_F(CApi, RefusesUnknownTypes) {
  for (const DLDataType type : {DLDataType{kDLFloat, 8, 1},
                                {kDLFloat, 128, 1},
                                {kDLInt, 4, 1},
                                {kDLInt, 24, 1},
                                {kDLUInt, 0, 1},
                                {kDLBfloat, 32, 1},
                                {kDLComplex, 64, 1},
                                {kDLOpaqueHandle, 64, 1},
                                {TP_DL_BOOL, 1, 1},
                                {TP_DL_BOOL, 32, 1},
                                {200, 32, 1},
                                {kDLFloat, 32, 0},
                                {kDLFloat, 32, 4}}) {
    SCOPED_TRACE(testing::Message() << +type.code << ", " << +type.bits << ", " << type.lanes);
    inputs[2].dtype = type;
    expect_refused({"where: ", "type"});
    inputs[2].dtype = kFloat32;
    output.dtype = type;
    expect_output_refused({"where: ", "type"});
    output.dtype = kFloat32;
  }
}

TEST_F(CApi, RefusesOtherDevices) {
  inputs[2].device = {kDLOpenCL, 0};
  expect_refused({"where: ", "device"}, TP_ERROR_UNSUPPORTED);
  const int32_t mixed = tp_device_count() == 1 ? TP_ERROR_UNSUPPORTED : TP_ERROR_INVALID_ARGUMENT;
  inputs[2].device = {kDLCUDA, 0};
  expect_refused({"where: ", "cuda"}, mixed);
  inputs[2].device = {kDLCPU, 0};
  output.device = {kDLCUDA, 0};
  expect_output_refused({"where: ", "cuda"}, mixed);
}

TEST_F(CApi, RefusesAGpuThatIsNotThere) {
  output.device = {kDLCUDA, 1000};
  for (DLTensor& input : inputs) input.device = output.device;
  EXPECT_TRUE(fails_with(run_into(), TP_ERROR_UNSUPPORTED, {"where: ", "cuda"}));
}

TEST_F(CApi, RefusesBadRanks) {
  std::vector<int64_t> ones(33, 1);
  inputs[1] = cpu_tensor(x.data(), kFloat32, ones);
  expect_refused({"where: ", "33", "32"});
  inputs[1].ndim = -1;
  expect_refused({"where: ", "-1"});
}

TEST_F(CApi, RefusesBadShapes) {
  shape = {2, -3};
  expect_refused({"where: ", "-3"});
  shape = {0, -3};
  expect_refused({"where: ", "-3"});
  for (const Pair lengths : {Pair{kHuge, 4}, {kHuge, kHuge}, {kHuge / 2, 1}, {INT64_MAX, 2}}) {
    shape = lengths;
    expect_refused({"where: ", std::to_string(lengths[0])});
  }
}

TEST_F(CApi, RefusesABroadcastThatOverflows) {
  repeat_inputs({int64_t{1} << 40, 1});
  Pair row{1, int64_t{1} << 40};
  inputs[1].shape = row.data();
  tp_result* result = nullptr;
  EXPECT_TRUE(is_invalid(tp_op_run(where, &call, &result), {"where: ", "1099511627776"}));
  EXPECT_TRUE(is_invalid(tp_op_infer(where, &call, &result), {"where: ", "1099511627776"}));
}

TEST_F(CApi, RefusesStridesThatOverflow) {
  for (const Pair steps : {Pair{kHuge, 1}, {1, INT64_MAX}, {INT64_MIN, 1}, {-kHuge, -kHuge}}) {
    strides = steps;
    inputs[1].strides = strides.data();
    expect_refused({"where: ", "strides"});
    inputs[1].strides = nullptr;
    output.strides = strides.data();
    expect_output_refused({"where: ", "strides"});
    output.strides = nullptr;
  }
}

TEST_F(CApi, IgnoresTheStrideOfAUnitAxis) {
  shape = other_shape = {1, 6};
  for (const int64_t stride : {INT64_MAX, INT64_MIN}) {
    strides = {stride, 1};
    inputs[1].strides = output.strides = strides.data();
    EXPECT_TRUE(succeeds(run_into()));
    EXPECT_EQ(out, chosen);
  }
}

TEST_F(CApi, RefusesMisalignedData) {
  inputs[1].byte_offset = 2;
  expect_refused({"where: ", "align"});
  inputs[1].byte_offset = 0;
  output.data = reinterpret_cast<std::byte*>(out.data()) + 1;
  expect_output_refused({"where: ", "align"});
}

TEST_F(CApi, RefusesVeryManyInputs) {
  const std::vector<DLTensor> many(100, inputs[0]);
  call = call_of(many);
  expect_refused({"where: ", "100", "input"});
}

TEST_F(CApi, RefusesWrongOutputs) {
  const std::vector<DLTensor> many(100, output);
  for (const size_t count : {0, 2, 100}) {
    EXPECT_TRUE(is_invalid(tp_op_run_into(where, &call, many.data(), count),
                           {"where: ", "output", std::to_string(count)}));
  }
  output.dtype = kFloat16;
  expect_output_refused({"where: ", "float16", "float32"});
  output.dtype = kFloat32;
  other_shape = {3, 2};
  expect_output_refused({"where: ", "[3, 2]", "[2, 3]"});
  other_shape = {6, 0};
  output.ndim = 1;
  expect_output_refused({"where: ", "[6]", "[2, 3]"});
}

TEST_F(CApi, RefusesAnOutputOfTheWrongCount) {
  std::vector<int64_t> rows(8, 9);
  call = call_of(std::span(inputs).first(1));
  for (const int64_t count : {2, 4}) {
    other_shape = {count, 2};
    output = cpu_tensor(rows.data(), kInt64, other_shape);
    EXPECT_TRUE(is_invalid(tp_op_run_into(op_named("nonzero"), &call, &output, 1), {"nonzero: ", "[3, 2]"}));
    EXPECT_EQ(rows, std::vector<int64_t>(8, 9));
  }
}

TEST_F(CApi, RefusesExactlyTheOutputsThatOverlapThemselves) {
  constexpr int64_t kReach = 5;
  std::array<int64_t, 3> lengths{2, 3, 4};
  std::array<int64_t, 3> zeros{};
  for (DLTensor& input : inputs) input = cpu_tensor(input.data, input.dtype, lengths, zeros.data());
  for (int64_t code = 0; code < 11 * 11 * 11; ++code) {
    std::array<int64_t, 3> steps{3 * (code % 11 - kReach), code / 11 % 11 - kReach, code / 121 - kReach};
    std::vector<float> hits(100);
    bool overlaps = false;
    for (int64_t i = 0; i < 24; ++i) {
      overlaps |= ++hits[50 + i / 12 * steps[0] + i / 4 % 3 * steps[1] + i % 4 * steps[2]] > 1;
    }
    std::vector<float> buffer(100);
    output = cpu_tensor(&buffer[50], kFloat32, lengths, steps.data());
    SCOPED_TRACE(testing::PrintToString(steps));
    ASSERT_TRUE(overlaps ? is_invalid(run_into(), {"where: ", "overlap"}) : succeeds(run_into()));
    ASSERT_EQ(buffer, overlaps ? std::vector<float>(100) : hits);
  }
}

TEST_F(CApi, AcceptsAnInterleavedOutput) {
  strides = {3, 2};
  output.strides = strides.data();
  EXPECT_TRUE(succeeds(run_into()));
  EXPECT_EQ(out, (std::vector<float>{1, 0, -2, -4, 3, -5, 0, 6, 0, 0, 0, 0}));
}

TEST_F(CApi, ReportsAResultThatCannotBeAllocated) {
  repeat_inputs({int64_t{1} << 30, int64_t{1} << 28});
  tp_result* result = nullptr;
  EXPECT_TRUE(fails_with(tp_op_run(where, &call, &result), TP_ERROR_OUT_OF_MEMORY, {"where: "}));
  EXPECT_EQ(result, nullptr);
  ASSERT_TRUE(succeeds(tp_op_infer(where, &call, &result)));
  EXPECT_EQ(tp_result_tensor(result, 0)->shape[1], shape[1]);
  tp_result_free(result);
}

TEST_F(CApi, ReportsAnAllocatorThatFails) {
  EXPECT_TRUE(fails_with(run_with_allocator([](DLTensor&) { return 7; }), TP_ERROR_OUT_OF_MEMORY,
                         {"where: ", "allocator"}));
}

TEST_F(CApi, ChecksWhatTheAllocatorReturns) {
  const std::vector<std::function<void(DLTensor&)>> mistakes{
      [](DLTensor& tensor) { tensor.data = nullptr; }, [](DLTensor& tensor) { tensor.byte_offset = 1; },
      [](DLTensor& tensor) { tensor.strides[0] = 0; }, [](DLTensor& tensor) { tensor.shape[0] = 1; },
      [](DLTensor& tensor) { tensor.dtype = kFloat16; }};
  for (const auto& mistake : mistakes) {
    const auto allocator = [&](DLTensor& tensor) {
      tensor.data = out.data();
      mistake(tensor);
      return 0;
    };
    EXPECT_TRUE(is_invalid(run_with_allocator(allocator), {"where: "})) << &mistake - mistakes.data();
    EXPECT_EQ(out, std::vector<float>(12));
  }
}

TEST_F(CApi, TheAllocatorMayReturnAnInput) {
  EXPECT_TRUE(succeeds(run_with_allocator([&](DLTensor& tensor) {
    tensor.data = &x[1];
    return 0;
  })));
  EXPECT_EQ(x, (std::array<float, 7>{1, 1, -2, 3, -4, -5, 6}));
}

TEST_F(CApi, InferenceNamesTheInputWhoseValuesItNeeds) {
  inputs[1] = cpu_tensor(nullptr, kBool, shape);
  call.num_inputs = 2;
  tp_result* result = nullptr;
  EXPECT_TRUE(fails_with(tp_op_infer(op_named("boolean_mask"), &call, &result), TP_ERROR_NEEDS_VALUES,
                         {"boolean_mask: ", "'mask'"}));
  EXPECT_EQ(result, nullptr);
}

TEST(Machine, DescribesItself) {
  EXPECT_STREQ(tp_version(), TADPOLE_VERSION);
  DLDevice device{kDLCUDA, 5};
  EXPECT_TRUE(succeeds(tp_device_at(0, &device)));
  EXPECT_EQ(device.device_type, kDLCPU);
  EXPECT_EQ(device.device_id, 0);
  EXPECT_TRUE(is_invalid(tp_device_at(tp_device_count(), &device), {"device"}));
  EXPECT_TRUE(is_invalid(tp_device_at(0, nullptr), {"null"}));
}

TEST(Machine, KeepsTheThreadLimit) {
  const int32_t original = tp_thread_limit();
  EXPECT_GE(original, 1);
  EXPECT_TRUE(succeeds(tp_set_thread_limit(5)));
  EXPECT_TRUE(is_invalid(tp_set_thread_limit(-1), {"-1"}));
  EXPECT_EQ(tp_thread_limit(), 5);
  EXPECT_TRUE(succeeds(tp_set_thread_limit(0)));
  EXPECT_EQ(tp_thread_limit(), original);
}

}  // namespace
