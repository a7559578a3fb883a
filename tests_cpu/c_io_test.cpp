// The C API's files, text, named arguments and count of memory.
#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "call_support.h"
#include "file_support.h"
#include "tadpole/tadpole.h"
#include "zip_support.h"

namespace {

using namespace support;

class CFiles : public tadpole::Files {
 protected:
  std::array<float, 4> values{3, 1, 4, 2};
  std::array<int64_t, 2> shape{2, 2};
  DLTensor x = cpu_tensor(values.data(), kFloat32, shape);
  tp_result* result = nullptr;
};

TEST_F(CFiles, ASavedTensorLoadsAgain) {
  ASSERT_TRUE(succeeds(tp_save_npy(path("x.npy").c_str(), &x)));
  ASSERT_TRUE(succeeds(tp_load_npy(path("x.npy").c_str(), &result)));
  char* text = nullptr;
  ASSERT_TRUE(succeeds(tp_to_string(tp_result_tensor(result, 0), &text)));
  EXPECT_STREQ(text, "float32 [2, 2]\n[[3.0, 1.0],\n [4.0, 2.0]]");
  tp_buffer_free(text);
  tp_result_free(result);
}

TEST_F(CFiles, SafetensorsAreLoadedByName) {
  const std::string header = R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}})";
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  const std::string file = put("x.safetensors", length + header + "hi");
  EXPECT_TRUE(fails_with(tp_load_safetensors(file.c_str(), "b", &result), TP_ERROR_FILE, {"'b'"}));
  ASSERT_TRUE(succeeds(tp_load_safetensors(file.c_str(), "a", &result)));
  EXPECT_EQ(std::memcmp(tp_result_tensor(result, 0)->data, "hi", 2), 0);
  tp_result_free(result);

  const std::string index = put("index.json", R"({"weight_map": {"a": "x.safetensors"}})");
  ASSERT_TRUE(succeeds(tp_load_safetensors(index.c_str(), "a", &result)));
  EXPECT_EQ(std::memcmp(tp_result_tensor(result, 0)->data, "hi", 2), 0);
  tp_result_free(result);
}

TEST_F(CFiles, ArchivesAreLoadedByName) {
  const std::string npy = tadpole::io::npy_header(tadpole::DataType::kUInt8, {2}) + "hi";
  for (const bool deflated : {false, true}) {
    const std::string file = put("x.npz", tadpole::zip_of("a.npy", npy, deflated));
    EXPECT_TRUE(fails_with(tp_load_npz(file.c_str(), "b", &result), TP_ERROR_FILE, {"'b'", "\n  a"}));
    for (const char* name : {"a", "a.npy", ""}) {
      ASSERT_TRUE(succeeds(tp_load_npz(file.c_str(), name, &result)));
      EXPECT_EQ(std::memcmp(tp_result_tensor(result, 0)->data, "hi", 2), 0);
      tp_result_free(result);
    }
  }
  EXPECT_TRUE(
      fails_with(tp_load_npz(put("x.npy", npy).c_str(), "", &result), TP_ERROR_FILE, {"a .npy file"}));
  EXPECT_TRUE(is_invalid(tp_load_npz("x", nullptr, &result), {"name is null"}));
}

TEST_F(CFiles, BadCallsAreRefused) {
  EXPECT_TRUE(fails_with(tp_load_npy(path("absent").c_str(), &result), TP_ERROR_FILE, {"absent"}));
  EXPECT_EQ(result, nullptr);
  EXPECT_TRUE(is_invalid(tp_load_npy(nullptr, &result), {"path is null"}));
  EXPECT_TRUE(is_invalid(tp_load_safetensors("x", nullptr, &result), {"name is null"}));
  EXPECT_TRUE(is_invalid(tp_save_npy(path("x.npy").c_str(), nullptr), {"tensor is null"}));
  EXPECT_TRUE(is_invalid(tp_to_string(&x, nullptr), {"text is null"}));
}

TEST_F(CFiles, ArgumentsComeByNameOrInListsButNotBoth) {
  std::array<tp_argument, 1> named{};
  named[0].name = "largest";
  named[0].kind = TP_ARGUMENT_BOOL;
  tp_call call = call_of({&x, 1});
  call.arguments = named.data();
  call.num_arguments = named.size();
  ASSERT_TRUE(succeeds(tp_op_run(op_named("top_k"), &call, &result)));
  const auto* smallest = static_cast<const float*>(tp_result_tensor(result, 0)->data);
  EXPECT_EQ(std::vector(smallest, smallest + 2), (std::vector<float>{1, 2}));
  tp_result_free(result);

  EXPECT_TRUE(is_invalid(tp_op_run(op_named("argmax"), &call, &result), {"unknown argument 'largest'"}));
  call.iargs = shape.data();
  call.num_iargs = 1;
  EXPECT_TRUE(is_invalid(tp_op_run(op_named("top_k"), &call, &result), {"both by name and in lists"}));
}

TEST_F(CFiles, ARequiredTypeMayComeByName) {
  tp_call call = call_of({&x, 1});
  EXPECT_TRUE(is_invalid(tp_op_run(op_named("cast"), &call, &result), {"got 0 type arguments"}));
  tp_argument dtype{};
  dtype.name = "dtype";
  dtype.kind = TP_ARGUMENT_TYPE;
  dtype.darg = {kDLInt, 8, 1};
  call.arguments = &dtype;
  call.num_arguments = 1;
  ASSERT_TRUE(succeeds(tp_op_run(op_named("cast"), &call, &result)));
  EXPECT_EQ(*static_cast<const int8_t*>(tp_result_tensor(result, 0)->data), 3);
  tp_result_free(result);
}

TEST_F(CFiles, AllocatedBytesFollowAResult) {
  shape = {1000, 250};
  std::array<int64_t, 2> repeat{0, 0};
  x.strides = repeat.data();
  const size_t before = tp_allocated_bytes();
  ASSERT_TRUE(succeeds(tp_copy(&x, x.device, nullptr, &result)));
  EXPECT_NEAR(static_cast<double>(tp_allocated_bytes() - before), 1e6, 2000);
  tp_result_free(result);
  EXPECT_EQ(tp_allocated_bytes(), before);
}

}  // namespace
