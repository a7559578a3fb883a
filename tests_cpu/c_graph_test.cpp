#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "call_support.h"
#include "tadpole/tadpole_graph.h"

namespace {

using namespace support;
using testing::ElementsAre;
using testing::HasSubstr;

using Graph = std::unique_ptr<tp_graph, decltype(&tp_graph_free)>;
using Result = std::unique_ptr<tp_result, decltype(&tp_result_free)>;
using Names = std::vector<const char*>;

template <typename T>
std::vector<T> elements(const Result& result, size_t index) {
  const DLTensor* tensor = tp_result_tensor(result.get(), index);
  if (tensor == nullptr) return {};
  int64_t size = 1;
  for (const int64_t length : std::span(tensor->shape, tensor->ndim)) size *= length;
  return {static_cast<T*>(tensor->data), static_cast<T*>(tensor->data) + size};
}

template <typename T>
tp_argument argument(const char* name, int32_t kind, T tp_argument::*field, std::type_identity_t<T> value) {
  tp_argument made{};
  made.name = name;
  made.kind = kind;
  made.*field = value;
  return made;
}

/// Builds a graph that takes x [n, 2] and uses every kind of argument.
class CGraph : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(succeeds(tp_graph_builder_create(&builder)));
    ASSERT_TRUE(succeeds(tp_graph_add_input(builder, &input)));
    std::array<int64_t, 2> paddings{0, 1};
    std::array<int64_t, 2> paddings_shape{1, 2};
    const DLTensor constant = cpu_tensor(paddings.data(), kInt64, paddings_shape);
    ASSERT_TRUE(succeeds(tp_graph_add_constant(builder, "paddings", &constant)));
    paddings = {7, 7};  // the builder has a copy

    const int64_t rest = -1;
    tp_argument flat = argument("shape", TP_ARGUMENT_LIST, &tp_argument::list, &rest);
    flat.list_length = 1;
    ASSERT_TRUE(succeeds(add("top_k", {"padded"}, {"values", "indices"},
                             {argument("k", TP_ARGUMENT_INT, &tp_argument::iarg, 2),
                              argument("largest", TP_ARGUMENT_BOOL, &tp_argument::barg, 0)})));
    ASSERT_TRUE(succeeds(add("reshape", {"x"}, {"flat"}, {flat})));
    ASSERT_TRUE(succeeds(add("pad", {"flat", "paddings"}, {"padded"},
                             {argument("value", TP_ARGUMENT_FLOAT, &tp_argument::targ, 1.5)})));
    ASSERT_TRUE(succeeds(add("cast", {"indices"}, {"places"},
                             {argument("dtype", TP_ARGUMENT_TYPE, &tp_argument::darg, kInt8)})));
    for (const char* name : {"values", "places"}) ASSERT_TRUE(succeeds(tp_graph_add_output(builder, name)));
    graph = made_by([&](tp_graph** out) { return tp_graph_build(builder, out); });
  }

  void TearDown() override { tp_graph_builder_free(builder); }

  tp_error* add(const char* op, const Names& inputs, const Names& outputs,
                const std::vector<tp_argument>& arguments = {}) const {
    const tp_graph_node node{sizeof(tp_graph_node),
                             op,
                             inputs.data(),
                             inputs.size(),
                             outputs.data(),
                             outputs.size(),
                             arguments.data(),
                             arguments.size(),
                             nullptr};
    return tp_graph_add_node(builder, &node);
  }

  template <typename Make>
  static Graph made_by(Make make) {
    tp_graph* made = nullptr;
    EXPECT_TRUE(succeeds(make(&made)));
    return {made, tp_graph_free};
  }

  Result run(const Graph& which) const {
    tp_result* result = nullptr;
    EXPECT_TRUE(succeeds(tp_graph_run(which.get(), &call, &result)));
    return {result, tp_result_free};
  }

  /// Frees the graph first, since a result may outlive it.
  void expect_right_outputs(Graph which) const {
    const Result result = run(which);
    which.reset();
    EXPECT_EQ(tp_result_count(result.get()), 2);
    EXPECT_THAT(elements<float>(result, 0), ElementsAre(1, 1.5));
    EXPECT_THAT(elements<int8_t>(result, 1), ElementsAre(2, 4));
  }

  std::array<int64_t, 2> lengths{-1, 2};
  std::array<const char*, 2> symbols{"n", nullptr};
  tp_graph_input input{sizeof(tp_graph_input), "x", kFloat32, 2, lengths.data(), symbols.data()};
  std::array<float, 4> data{4, 3, 1, 2};
  std::array<int64_t, 2> shape{2, 2};
  DLTensor x = cpu_tensor(data.data(), kFloat32, shape);
  tp_call call = call_of({&x, 1});
  tp_graph_builder* builder = nullptr;
  Graph graph{nullptr, tp_graph_free};
};

TEST_F(CGraph, OutlivesItsBuilder) {
  tp_graph_builder_free(std::exchange(builder, nullptr));
  expect_right_outputs(std::move(graph));
}

TEST_F(CGraph, TakesSkippedAndNamedInputs) {
  const tp_argument depth = argument("depth", TP_ARGUMENT_INT, &tp_argument::iarg, 3);
  float seven = 7;
  const DLTensor constant = cpu_tensor(&seven, kFloat32, {});
  ASSERT_TRUE(succeeds(tp_graph_add_constant(builder, "seven", &constant)));
  ASSERT_TRUE(succeeds(add("onehot", {"indices", "", "seven"}, {"skipped"}, {depth})));

  const Names inputs{"indices", "seven"};
  Names names{nullptr, "on"};
  const char* output = "named";
  tp_graph_node node{sizeof(node), "onehot", inputs.data(), 2, &output, 1, &depth, 1, names.data()};
  ASSERT_TRUE(succeeds(tp_graph_add_node(builder, &node)));
  names[0] = "indices";
  names[1] = nullptr;
  EXPECT_TRUE(fails_with(tp_graph_add_node(builder, &node), TP_ERROR_INVALID_ARGUMENT, {"input_names"}));

  // A program that was built before input_names existed gives a shorter struct.
  output = "old";
  node.struct_size = offsetof(tp_graph_node, input_names);
  node.num_inputs = 1;
  names[0] = "unread";
  ASSERT_TRUE(succeeds(tp_graph_add_node(builder, &node)));

  for (const char* name : {"skipped", "named", "old"})
    ASSERT_TRUE(succeeds(tp_graph_add_output(builder, name)));
  const Result result = run(made_by([&](tp_graph** out) { return tp_graph_build(builder, out); }));
  EXPECT_THAT(elements<float>(result, 2), ElementsAre(0, 0, 7, 0, 0, 0));
  EXPECT_THAT(elements<float>(result, 3), ElementsAre(0, 0, 7, 0, 0, 0));
  EXPECT_THAT(elements<float>(result, 4), ElementsAre(0, 0, 1, 0, 0, 0));
}

TEST_F(CGraph, SurvivesBytesAndFiles) {
  void* bytes = nullptr;
  size_t size = 0;
  ASSERT_TRUE(succeeds(tp_graph_to_bytes(graph.get(), &bytes, &size)));
  Graph copy = made_by([&](tp_graph** out) { return tp_graph_from_bytes(bytes, size, out); });
  tp_buffer_free(bytes);
  expect_right_outputs(std::move(copy));

  const std::string path = testing::TempDir() + "c_graph_" + std::to_string(getpid());
  ASSERT_TRUE(succeeds(tp_graph_save(graph.get(), path.c_str())));
  EXPECT_EQ(std::filesystem::file_size(path), size);
  expect_right_outputs(made_by([&](tp_graph** out) { return tp_graph_load(path.c_str(), out); }));
  std::filesystem::remove(path);

  tp_graph* missing = graph.get();
  EXPECT_TRUE(fails_with(tp_graph_load(path.c_str(), &missing), TP_ERROR_FILE, {path}));
  EXPECT_EQ(missing, nullptr);
}

TEST_F(CGraph, ReadsOnlyTheGivenLengthOfJson) {
  const std::string json = R"({"inputs": {"x": {"type": "float32", "shape": ["n", "n"]}},
      "nodes": [{"op": "add", "inputs": ["x", "x"], "outputs": ["y"]}], "outputs": ["y"]}!)";
  const Graph twice =
      made_by([&](tp_graph** out) { return tp_graph_from_json(json.data(), json.size() - 1, out); });
  std::array<int64_t, 2> transposed{1, 2};
  x.strides = transposed.data();
  EXPECT_THAT(elements<float>(run(twice), 0), ElementsAre(8, 2, 6, 4));
}

TEST(CGraphOutputs, AreDescribedAsFarAsEveryRunAgrees) {
  const std::string json = R"({"inputs": {"x": {"type": "float32", "shape": ["n", 4]}},
      "nodes": [{"op": "top_k", "inputs": ["x"], "outputs": ["values", "indices"], "args": {"k": 2}},
                {"op": "nonzero", "inputs": ["x"], "outputs": ["found"]},
                {"op": "strided_slice", "inputs": ["x"], "outputs": ["head"],
                 "args": {"begin": [0], "end": [5], "strides": [1]}}],
      "outputs": ["indices", "found", "head"]})";
  tp_graph* made = nullptr;
  ASSERT_TRUE(succeeds(tp_graph_from_json(json.data(), json.size(), &made)));
  const Graph graph(made, tp_graph_free);
  tp_graph_input output{};
  EXPECT_TRUE(is_invalid(tp_graph_output_at(made, 0, &output), {"struct_size is 0"}));
  output.struct_size = sizeof output;
  EXPECT_TRUE(is_invalid(tp_graph_output_at(made, 3, &output), {"index is 3", "3 output(s)"}));
  EXPECT_TRUE(is_invalid(tp_graph_output_at(made, 0, nullptr), {"is null"}));
  EXPECT_TRUE(is_invalid(tp_graph_output_at(nullptr, 0, &output), {"is null"}));

  ASSERT_TRUE(succeeds(tp_graph_output_at(made, 0, &output)));
  EXPECT_STREQ(output.name, "indices");
  EXPECT_EQ(output.dtype.bits, 64);
  EXPECT_THAT(std::vector(output.shape, output.shape + output.ndim), ElementsAre(-1, 2));
  EXPECT_STREQ(output.symbols[0], "n");

  ASSERT_TRUE(succeeds(tp_graph_output_at(made, 1, &output)));
  EXPECT_THAT(std::vector(output.shape, output.shape + output.ndim), ElementsAre(-1, 2));
  EXPECT_EQ(output.symbols[0], nullptr);

  ASSERT_TRUE(succeeds(tp_graph_output_at(made, 2, &output)));
  EXPECT_STREQ(output.name, "head");
  EXPECT_EQ(output.ndim, -1) << "x[:5] has fewer than 5 rows if x does";
}

TEST_F(CGraph, ListsAndDescribesItself) {
  tp_graph_input listed{};
  EXPECT_TRUE(is_invalid(tp_graph_input_at(graph.get(), 0, &listed), {"struct_size is 0"}));
  listed.struct_size = sizeof listed;
  EXPECT_EQ(tp_graph_input_count(graph.get()), 1);
  EXPECT_TRUE(is_invalid(tp_graph_input_at(graph.get(), 1, &listed), {"index is 1"}));
  ASSERT_TRUE(succeeds(tp_graph_input_at(graph.get(), 0, &listed)));
  EXPECT_STREQ(listed.name, "x");
  EXPECT_EQ(listed.dtype.bits, 32);
  EXPECT_THAT(std::vector(listed.shape, listed.shape + listed.ndim), ElementsAre(-1, 2));
  EXPECT_STREQ(listed.symbols[0], "n");
  EXPECT_EQ(listed.symbols[1], nullptr);
  EXPECT_EQ(tp_graph_output_count(graph.get()), 2);
  EXPECT_STREQ(tp_graph_output_name(graph.get(), 1), "places");
  EXPECT_EQ(tp_graph_output_name(graph.get(), 2), nullptr);

  char* text = nullptr;
  for (const int32_t format : {TP_DESCRIBE_TEXT, TP_DESCRIBE_DOT}) {
    ASSERT_TRUE(succeeds(tp_graph_describe(graph.get(), format, &text)));
    EXPECT_THAT(text, HasSubstr("top_k"));
    EXPECT_EQ(std::string_view(text).starts_with("digraph"), format == TP_DESCRIBE_DOT);
    tp_buffer_free(text);
  }
  EXPECT_TRUE(is_invalid(tp_graph_describe(graph.get(), 2, &text), {"format is 2"}));
  EXPECT_EQ(text, nullptr);
}

TEST_F(CGraph, RefusesBadCalls) {
  const tp_call good_call = call;
  const DLTensor good_x = x;
  const auto refusal = [&] {
    tp_result* result = nullptr;
    tp_error* error = tp_graph_run(graph.get(), &call, &result);
    EXPECT_EQ(result, nullptr);
    call = good_call;
    x = good_x;
    return error;
  };
  call.struct_size = 8;
  EXPECT_TRUE(is_invalid(refusal(), {"struct_size is 8"}));
  call.num_inputs = SIZE_MAX;
  EXPECT_TRUE(is_invalid(refusal(), {"takes 1 input"}));
  call.inputs = nullptr;
  EXPECT_TRUE(is_invalid(refusal(), {"inputs is null"}));
  call.num_targs = 1;
  EXPECT_TRUE(is_invalid(refusal(), {"takes only inputs"}));
  x.ndim = -1;
  EXPECT_TRUE(is_invalid(refusal(), {"input 'x'", "rank is -1"}));
  x.dtype = kFloat16;
  EXPECT_TRUE(is_invalid(refusal(), {"'x'", "float16"}));
  x.data = nullptr;
  EXPECT_TRUE(is_invalid(refusal(), {"'x'"}));
  expect_right_outputs(std::move(graph));
}

TEST_F(CGraph, ARefusedAdditionLeavesTheBuilderAsItWas) {
  EXPECT_TRUE(is_invalid(add(nullptr, {"x"}, {"y"}), {"op", "null"}));
  EXPECT_TRUE(is_invalid(add("add", {"x", nullptr}, {"y"}), {"op 'add'", "inputs[1] is null"}));
  EXPECT_TRUE(is_invalid(add("cast", {"x"}, {"y"}, {tp_argument{}}), {"argument", "null"}));
  EXPECT_TRUE(
      is_invalid(add("cast", {"x"}, {"y"}, {argument("k", 5, &tp_argument::iarg, 0)}), {"kind is 5"}));
  EXPECT_TRUE(
      is_invalid(add("cast", {"x"}, {"y"}, {argument("dtype", TP_ARGUMENT_TYPE, &tp_argument::darg, {})}),
                 {"argument 'dtype'", "unknown type"}));
  EXPECT_TRUE(is_invalid(
      add("reshape", {"x"}, {"y"}, {argument("shape", TP_ARGUMENT_LIST, &tp_argument::list_length, 1)}),
      {"list is null"}));
  input.shape = nullptr;
  EXPECT_TRUE(is_invalid(tp_graph_add_input(builder, &input), {"input 'x'", "shape is null"}));
  input.ndim = 33;
  EXPECT_TRUE(is_invalid(tp_graph_add_input(builder, &input), {"rank is 33"}));
  x.data = nullptr;
  EXPECT_TRUE(fails_with(tp_graph_add_constant(builder, "c", &x), TP_ERROR_NEEDS_VALUES, {"constant 'c'"}));
  x.data = data.data();
  expect_right_outputs(made_by([&](tp_graph** out) { return tp_graph_build(builder, out); }));

  ASSERT_TRUE(succeeds(add("wher", {"x"}, {"y"})));
  tp_graph* unbuilt = nullptr;
  EXPECT_TRUE(fails_with(tp_graph_build(builder, &unbuilt), TP_ERROR_UNKNOWN_OP, {"wher"}));
}

TEST_F(CGraph, NullPointersAreErrors) {
  tp_graph* out = nullptr;
  tp_result* result = nullptr;
  void* bytes = nullptr;
  size_t size = 0;
  char* text = nullptr;
  for (tp_error* error : {tp_graph_load(nullptr, &out),
                          tp_graph_load("graph", nullptr),
                          tp_graph_from_bytes(nullptr, 1, &out),
                          tp_graph_from_json(nullptr, 1, &out),
                          tp_graph_save(nullptr, "graph"),
                          tp_graph_save(graph.get(), nullptr),
                          tp_graph_to_bytes(nullptr, &bytes, &size),
                          tp_graph_to_bytes(graph.get(), nullptr, &size),
                          tp_graph_to_bytes(graph.get(), &bytes, nullptr),
                          tp_graph_input_at(nullptr, 0, &input),
                          tp_graph_input_at(graph.get(), 0, nullptr),
                          tp_graph_describe(nullptr, TP_DESCRIBE_TEXT, &text),
                          tp_graph_describe(graph.get(), TP_DESCRIBE_TEXT, nullptr),
                          tp_graph_run(nullptr, &call, &result),
                          tp_graph_run(graph.get(), nullptr, &result),
                          tp_graph_run(graph.get(), &call, nullptr),
                          tp_graph_builder_create(nullptr),
                          tp_graph_add_input(nullptr, &input),
                          tp_graph_add_input(builder, nullptr),
                          tp_graph_add_constant(nullptr, "c", &x),
                          tp_graph_add_constant(builder, nullptr, &x),
                          tp_graph_add_constant(builder, "c", nullptr),
                          tp_graph_add_node(builder, nullptr),
                          tp_graph_add_output(nullptr, "x"),
                          tp_graph_add_output(builder, nullptr),
                          tp_graph_build(nullptr, &out),
                          tp_graph_build(builder, nullptr)}) {
    EXPECT_TRUE(is_invalid(error, {"is null"}));
  }
  EXPECT_EQ(tp_graph_input_count(nullptr) + tp_graph_output_count(nullptr), 0);
  EXPECT_EQ(tp_graph_output_name(nullptr, 0), nullptr);
  tp_graph_free(nullptr);
  tp_buffer_free(nullptr);
}

}  // namespace
