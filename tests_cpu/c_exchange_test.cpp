// What a binding needs of the C API: managed tensors, kinds of error, and shapes without data.
#include <gmock/gmock.h>

#include <array>
#include <thread>
#include <vector>

#include "call_support.h"
#include "file_support.h"
#include "tadpole/tadpole_graph.h"

#ifndef DLPACK_MAJOR_VERSION
/// As DLPack 1 specifies it.
struct DLManagedTensorVersioned {
  struct {
    uint32_t major;
    uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace {

using namespace support;
using testing::ElementsAre;

using Managed = DLManagedTensorVersioned;

constexpr uint64_t kReadOnly = 1;
constexpr uint64_t kCopied = 2;

std::span<int64_t> shape_of(const DLTensor& tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.ndim)};
}

template <typename T>
std::span<T> first(const Managed* managed, size_t count) {
  return {static_cast<T*>(managed->dl_tensor.data), count};
}

/// Frees the result.
Managed* only_export(tp_result* result, size_t index = 0) {
  Managed* managed = nullptr;
  EXPECT_TRUE(succeeds(tp_result_export(result, index, &managed)));
  tp_result_free(result);
  return managed;
}

/// Frees the error, which must be an invalid argument.
bool is_about_a_type(tp_error* error) {
  const bool is_marked = tp_error_is_type_error(error) != 0;
  EXPECT_TRUE(is_invalid(error));
  return is_marked;
}

class CExchange : public tadpole::Files {
 protected:
  tp_result* run(const char* op, std::vector<int64_t> iargs = {}) {
    const tp_call call = call_of({&x, 1}, iargs);
    tp_result* result = nullptr;
    EXPECT_TRUE(succeeds(tp_op_run(op_named(op), &call, &result)));
    return result;
  }

  /// Of x, float32 [n].
  static tp_error* build(const char* op, tp_graph** graph) {
    const int64_t length = -1;
    const std::array<const char*, 3> names{"n", "x", "y"};
    const tp_graph_input input{sizeof(input), "x", kFloat32, 1, &length, names.data()};
    const tp_graph_node node{sizeof(node), op, &names[1], 1, &names[2], 1, nullptr, 0, nullptr};
    tp_graph_builder* builder = nullptr;
    EXPECT_TRUE(succeeds(tp_graph_builder_create(&builder)));
    EXPECT_TRUE(succeeds(tp_graph_add_input(builder, &input)));
    EXPECT_TRUE(succeeds(tp_graph_add_node(builder, &node)));
    EXPECT_TRUE(succeeds(tp_graph_add_output(builder, "y")));
    tp_error* error = tp_graph_build(builder, graph);
    tp_graph_builder_free(builder);
    return error;
  }

  std::array<float, 4> values{3, 0, 7, 5};
  std::array<int64_t, 1> shape{4};
  DLTensor x = cpu_tensor(values.data(), kFloat32, shape);
};

TEST_F(CExchange, EachOutputLivesUntilItsOwnDeleter) {
  const size_t before = tp_allocated_bytes();
  tp_result* result = run("top_k", {2});
  Managed* best = nullptr;
  ASSERT_TRUE(succeeds(tp_result_export(result, 0, &best)));
  EXPECT_EQ(best->dl_tensor.data, tp_result_tensor(result, 0)->data);
  Managed* indices = only_export(result, 1);

  EXPECT_EQ(best->version.major, 1U);
  EXPECT_EQ(best->flags, 0U);
  EXPECT_THAT(shape_of(best->dl_tensor), ElementsAre(2));
  EXPECT_EQ(best->dl_tensor.strides[0], 1);
  EXPECT_THAT(first<float>(best, 2), ElementsAre(7, 5));
  std::thread([&] { best->deleter(best); }).join();
  EXPECT_GT(tp_allocated_bytes(), before);
  EXPECT_THAT(first<int64_t>(indices, 2), ElementsAre(2, 3));
  tp_managed_free(indices);
  EXPECT_EQ(tp_allocated_bytes(), before);
}

TEST_F(CExchange, AResultOutlivesItsExport) {
  tp_result* result = run("identity");
  Managed* managed = nullptr;
  ASSERT_TRUE(succeeds(tp_result_export(result, 0, &managed)));
  tp_managed_free(managed);
  managed = only_export(result);
  EXPECT_THAT(first<float>(managed, 4), ElementsAre(3, 0, 7, 5));
  tp_managed_free(managed);
}

TEST_F(CExchange, AnExportOutlivesItsGraph) {
  tp_graph* graph = nullptr;
  ASSERT_TRUE(succeeds(build("nonzero", &graph)));
  const tp_call call = call_of({&x, 1});
  tp_result* result = nullptr;
  ASSERT_TRUE(succeeds(tp_graph_run(graph, &call, &result)));
  Managed* managed = only_export(result);
  values = {1, 1, 1, 0};
  ASSERT_TRUE(succeeds(tp_graph_run(graph, &call, &result)));
  tp_result_free(result);
  tp_graph_free(graph);
  EXPECT_THAT(first<int64_t>(managed, 3), ElementsAre(0, 2, 3));
  tp_managed_free(managed);
}

TEST_F(CExchange, AnExportKeepsItsFileMappedAndMayBeWritten) {
  ASSERT_TRUE(succeeds(tp_save_npy(path("x.npy").c_str(), &x)));
  const std::string saved = get("x.npy");
  tp_result* result = nullptr;
  ASSERT_TRUE(succeeds(tp_load_npy(path("x.npy").c_str(), &result)));
  Managed* managed = only_export(result);
  first<float>(managed, 4)[1] = 9;
  EXPECT_THAT(first<float>(managed, 4), ElementsAre(3, 9, 7, 5));
  tp_managed_free(managed);
  EXPECT_EQ(get("x.npy"), saved);
}

TEST_F(CExchange, AnEmptyExportHasNullData) {
  Managed* managed = only_export(run("top_k", {0}));
  EXPECT_EQ(managed->dl_tensor.data, nullptr);
  EXPECT_THAT(shape_of(managed->dl_tensor), ElementsAre(0));
  tp_managed_free(managed);
}

TEST_F(CExchange, RefusesToExportWhatIsNotThere) {
  const tp_call call = call_of({&x, 1});
  tp_result* inferred = nullptr;
  ASSERT_TRUE(succeeds(tp_op_infer(op_named("identity"), &call, &inferred)));
  Managed stale{};
  Managed* managed = &stale;
  EXPECT_TRUE(fails_with(tp_result_export(inferred, 0, &managed), TP_ERROR_NEEDS_VALUES, {"no elements"}));
  EXPECT_EQ(managed, nullptr);
  EXPECT_TRUE(is_invalid(tp_result_export(inferred, 1, &managed), {"index is 1", "has 1"}));
  EXPECT_TRUE(is_invalid(tp_result_export(nullptr, 0, &managed), {"result is null"}));
  EXPECT_TRUE(is_invalid(tp_result_export(inferred, 0, nullptr), {"managed is null"}));
  tp_result_free(inferred);
}

TEST_F(CExchange, AReadOnlyTensorIsAnInputButNoOutput) {
  std::array<float, 4> written{};
  const Managed source{{1, 99}, nullptr, nullptr, kReadOnly | kCopied, x};
  const Managed target{{1, 0}, nullptr, nullptr, kCopied, cpu_tensor(written.data(), kFloat32, shape)};
  DLTensor input{};
  DLTensor output{};
  EXPECT_TRUE(is_invalid(tp_managed_as_output(&source, &output), {"read-only"}));
  EXPECT_EQ(output.data, nullptr);
  ASSERT_TRUE(succeeds(tp_managed_as_input(&source, &input)));
  ASSERT_TRUE(succeeds(tp_managed_as_output(&target, &output)));
  const tp_call call = call_of({&input, 1});
  ASSERT_TRUE(succeeds(tp_op_run_into(op_named("hardmax"), &call, &output, 1)));
  EXPECT_THAT(written, ElementsAre(0, 0, 1, 0));
}

TEST_F(CExchange, AnUnknownMajorVersionIsRefusedButCanBeFreed) {
  int deletions = 0;
  Managed managed{{2, 1}, &deletions, [](Managed* self) { ++*static_cast<int*>(self->manager_ctx); }, 0, x};
  DLTensor tensor{};
  for (const auto describe : {tp_managed_as_input, tp_managed_as_output}) {
    EXPECT_TRUE(fails_with(describe(&managed, &tensor), TP_ERROR_UNSUPPORTED, {"version 2.1"}));
    EXPECT_TRUE(is_invalid(describe(nullptr, &tensor), {"managed is null"}));
  }
  EXPECT_EQ(deletions, 0);
  tp_managed_free(&managed);
  managed.deleter = nullptr;
  tp_managed_free(&managed);
  tp_managed_free(nullptr);
  EXPECT_EQ(deletions, 1);
}

TEST_F(CExchange, MarksTheTypeErrorsOfOutputsCopiesAndArguments) {
  std::array<int64_t, 4> memory{};
  std::array<int64_t, 1> shorter{3};
  const DLTensor integers = cpu_tensor(memory.data(), kInt64, shape);
  const DLTensor complex = cpu_tensor(memory.data(), {kDLComplex, 64, 1}, shape);
  const DLTensor too_short = cpu_tensor(memory.data(), kFloat32, shorter);
  tp_call call = call_of({&x, 1});
  for (const DLTensor* output : {&integers, &complex, &too_short}) {
    EXPECT_EQ(is_about_a_type(tp_op_run_into(op_named("identity"), &call, output, 1)), output != &too_short);
    EXPECT_EQ(is_about_a_type(tp_copy_into(&x, output, nullptr)), output != &too_short);
  }

  tp_argument k{};
  k.name = "k";
  k.kind = TP_ARGUMENT_FLOAT;
  call.arguments = &k;
  call.num_arguments = 1;
  tp_result* result = nullptr;
  EXPECT_TRUE(is_about_a_type(tp_op_run(op_named("top_k"), &call, &result)));
  EXPECT_EQ(tp_error_is_type_error(nullptr), 0);
}

TEST_F(CExchange, MarksTheTypeErrorsOfGraphs) {
  tp_graph* graph = nullptr;
  EXPECT_TRUE(is_about_a_type(build("boolean_not", &graph)));
  EXPECT_FALSE(is_about_a_type(build("add", &graph)));

  ASSERT_TRUE(succeeds(build("identity", &graph)));
  const tp_call call = call_of({&x, 1});
  tp_result* result = nullptr;
  x.dtype = kInt8;
  EXPECT_TRUE(is_about_a_type(tp_graph_run(graph, &call, &result)));
  x = cpu_tensor(values.data(), kFloat32, {});
  EXPECT_FALSE(is_about_a_type(tp_graph_run(graph, &call, &result)));
  tp_graph_free(graph);
}

TEST_F(CExchange, InfersWithAGivenCount) {
  x.data = nullptr;
  const tp_call call = call_of({&x, 1});
  tp_result* result = nullptr;
  EXPECT_TRUE(fails_with(tp_op_infer(op_named("nonzero"), &call, &result), TP_ERROR_NEEDS_VALUES));
  EXPECT_TRUE(is_invalid(tp_op_infer_with_count(op_named("nonzero"), &call, -1, &result), {"count is -1"}));
  ASSERT_TRUE(succeeds(tp_op_infer_with_count(op_named("nonzero"), &call, 3, &result)));
  EXPECT_THAT(shape_of(*tp_result_tensor(result, 0)), ElementsAre(3, 1));
  tp_result_free(result);
}

}  // namespace
