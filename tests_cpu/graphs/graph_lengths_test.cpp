// Lengths that a graph computes from shapes.
#include <gmock/gmock.h>

#include "call_support.h"
#include "tadpole/graph.h"
#include "tadpole/tadpole_graph.h"

namespace tadpole {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

NDArray length_list(std::initializer_list<int64_t> values) {
  return NDArray::from<int64_t>({std::ssize(values)}, values);
}

/// 0, 1, 2 and so on, in C order.
NDArray counted_floats(const Shape& shape) {
  NDArray array = NDArray::empty(DataType::kFloat32, shape);
  for (int64_t n = 0; n < array.size(); ++n) array.data<float>()[n] = static_cast<float>(n);
  return array;
}

/// "rows" and "last" hold the first and the last length of x, each as a vector.
GraphBuilder with_lengths(std::vector<Dimension> shape) {
  GraphBuilder builder;
  builder.input("x", DataType::kFloat32, std::move(shape));
  for (const int64_t number : {-1, 0, 1, 3, 100})
    builder.constant(std::to_string(number), length_list({number}));
  builder.node("shape", {"x"}, {"lengths"})
      .node("gather", {"lengths", "0"}, {"rows"})
      .node("gather", {"lengths", "-1"}, {"last"});
  return builder;
}

/// What the C API promises of the first output in every run, with "?" for a length that only a run tells.
std::string promised_shape(const Graph& graph) {
  const std::vector<std::byte> bytes = graph.to_bytes();
  tp_graph* loaded = nullptr;
  EXPECT_EQ(tp_graph_from_bytes(bytes.data(), bytes.size(), &loaded), nullptr);
  tp_graph_input output{};
  output.struct_size = sizeof(output);
  EXPECT_EQ(tp_graph_output_at(loaded, 0, &output), nullptr);
  std::string text = output.ndim < 0 ? "nothing" : "";
  for (int axis = 0; axis < output.ndim; ++axis) {
    const char* symbol = output.symbols[axis] != nullptr ? output.symbols[axis] : "?";
    text.append(axis == 0 ? "" : " ")
        .append(output.shape[axis] < 0 ? symbol : std::to_string(output.shape[axis]));
  }
  tp_graph_free(loaded);
  return text;
}

TEST(GraphLengths, FlattenAndTakeAtMostAHundred) {
  const Graph graph = with_lengths({"b", "q", "b*q"})
                          .node("concat", {"rows", "-1"}, {"wanted"})
                          .node("reshape", {"x", "wanted"}, {"flat"})
                          .node("shape", {"flat"}, {"flat_lengths"})
                          .node("gather", {"flat_lengths", "1"}, {"width"})
                          .node("minimum", {"width", "100"}, {"k"})
                          .node("top_k", {"flat", "k"}, {"values", "places"})
                          .output("places")
                          .build();
  EXPECT_EQ(promised_shape(graph), "b ?");
  EXPECT_THAT(graph.describe(), HasSubstr("flat: float32 [b, ?]  (view"));
  const Graph stored = Graph::from_bytes(graph.to_bytes());
  EXPECT_EQ(stored.inputs()[0].shape[2], Dimension("b*q"));
  for (const Shape& shape :
       {Shape{2, 3, 5}, Shape{2, 3, 5}, Shape{2, 30, 5}, Shape{3, 0, 5}, Shape{2, 3, 5}}) {
    const NDArray places = stored.run({counted_floats(shape)})[0];
    const int64_t width = shape[1] * shape[2];
    ASSERT_EQ(places.shape(), (Shape{shape[0], std::min<int64_t>(width, 100)}));
    for (int64_t n = 0; n < places.shape()[1]; ++n) EXPECT_EQ(places.at<int64_t>({1, n}), width - 1 - n);
  }
}

TEST(GraphLengths, KeepSymbolsAndFixedLengths) {
  const auto after = [](const char* op, std::vector<std::string> inputs) {
    return promised_shape(with_lengths({"n", 4})
                              .node("concat", {"3", "rows", "last"}, {"wide"})
                              .node("multiply", {"rows", "last"}, {"size"})
                              .node("concat", {"0", "0"}, {"corner"})
                              .node("concat", {"rows", "3"}, {"window"})
                              .node(op, std::move(inputs), {"y"})
                              .output("y")
                              .build());
  };
  EXPECT_EQ(after("broadcast_to", {"x", "wide"}), "3 n 4");
  EXPECT_EQ(after("reshape", {"x", "size"}), "?");
  EXPECT_EQ(after("slice", {"x", "corner", "window"}), "n 3");
  EXPECT_EQ(after("onehot", {"corner", "rows"}), "2 n");
  EXPECT_EQ(after("arange", {"0", "last", "1"}), "4");
  EXPECT_EQ(after("arange", {"rows", "100", "1"}), "nothing");
}

TEST(GraphLengths, PromiseNothingThatOnlyLongTrialsShow) {
  const auto depth_after = [](const char* op, const char* operand) {
    return promised_shape(with_lengths({"n"})
                              .constant("huge", length_list({1'000'000}))
                              .node(op, {"rows", operand}, {"computed"})
                              .node("cast", {"computed"}, {"depth"}, {{"dtype", DataType::kInt64}})
                              .node("onehot", {"0", "depth"}, {"y"})
                              .output("y")
                              .build());
  };
  for (const char* op : {"minimum", "maximum", "remainder", "greater"})
    EXPECT_EQ(depth_after(op, "3"), "1 ?");
  EXPECT_EQ(depth_after("divide", "huge"), "1 ?");
  EXPECT_EQ(depth_after("remainder", "huge"), "1 ?");
}

TEST(GraphLengths, TakeNoDifferenceOfSymbolsForFixed) {
  for (const char* output : {"by_value", "by_shape"}) {
    const Graph graph = with_lengths({"a", "b", "c", "d"})
                            .node("subtract", {"last", "rows"}, {"gap"})
                            .node("onehot", {"0", "gap"}, {"by_value"})
                            .node("onehot", {"0", "last"}, {"row"})
                            .node("concat", {"0", "rows"}, {"begin"})
                            .node("concat", {"1", "-1"}, {"size"})
                            .node("slice", {"row", "begin", "size"}, {"by_shape"})
                            .output(output)
                            .build();
    EXPECT_EQ(promised_shape(graph), "1 ?");
  }
}

TEST(GraphLengths, RefuseAtLoadOnlyWhatNoLengthsCouldMend) {
  const auto best = [](const char* k) {
    return with_lengths({"n", 4})
        .node("minimum", {"rows", "100"}, {"clamped"})
        .node("add", {"last", "1"}, {"five"})
        .node("top_k", {"x", k}, {"y", "i"})
        .output("y")
        .build();
  };
  EXPECT_THAT(best("clamped").run({counted_floats({1, 4})})[0].to_vector<float>(), ElementsAre(3));
  EXPECT_TRUE(support::throws([&] { best("five"); }, {"node 'y'", "k is 5"}));

  // At the trial lengths the index is out of range, and the range is too long.
  const Graph graph = with_lengths({"n"})
                          .node("gather", {"lengths", "rows"}, {"picked"})
                          .node("multiply", {"rows", "rows"}, {"square"})
                          .node("multiply", {"square", "square"}, {"power"})
                          .node("arange", {"picked", "power", "1"}, {"unknown"})
                          .node("arange", {"0", "power", "1"}, {"long"})
                          .output("unknown")
                          .output("long")
                          .build();
  EXPECT_EQ(graph.run({counted_floats({0})})[1].size(), 0);
}

TEST(GraphLengths, FollowACountFromRunToRun) {
  const Graph graph = with_lengths({4})
                          .node("greater", {"x", "0"}, {"positive"})
                          .node("boolean_mask", {"x", "positive"}, {"hits"})
                          .node("shape", {"hits"}, {"count"})
                          .node("minimum", {"count", "3"}, {"k"})
                          .node("top_k", {"x", "k"}, {"best", "i"})
                          .node("add", {"best", "best"}, {"y"})
                          .output("y")
                          .build();
  EXPECT_EQ(promised_shape(graph), "?");
  const auto run = [&](std::initializer_list<float> x) {
    return graph.run({NDArray::from<float>({4}, x)})[0].to_vector<float>();
  };
  EXPECT_THAT(run({1, 2, 3, 4}), ElementsAre(8, 6, 4));
  EXPECT_THAT(run({0, 5, 0, 0}), ElementsAre(10));
  EXPECT_THAT(run({0, 0, 7, 0}), ElementsAre(14));
  EXPECT_THAT(run({0, 0, 0, 0}), ElementsAre());
}

TEST(GraphLengths, WriteInPlaceBeforeAShapeIsReadButNeverThroughABroadcast) {
  const Graph graph = with_lengths({"n"})
                          .constant("one", NDArray::scalar(1.0F))
                          .node("add", {"x", "one"}, {"made"})
                          .node("scatter_add", {"made", "0", "one"}, {"first"})
                          .node("shape", {"made"}, {"late"})
                          .node("gather", {"x", "1"}, {"second"})
                          .node("broadcast_to", {"second", "late"}, {"repeated"})
                          .node("scatter_add", {"repeated", "0", "one"}, {"bumped"})
                          .output("first")
                          .output("bumped")
                          .build();
  for (const char* line :
       {"first: float32 [n]  (in place)", "repeated: float32 [n]  (view)", "bumped: float32 [n]  (output)"}) {
    EXPECT_THAT(graph.describe(), HasSubstr(line));
  }
  for (int run = 0; run < 2; ++run) {
    const std::vector<NDArray> outputs = graph.run({counted_floats({3})});
    EXPECT_THAT(outputs[0].to_vector<float>(), ElementsAre(2, 2, 3));
    EXPECT_THAT(outputs[1].to_vector<float>(), ElementsAre(2, 1, 1));
  }
}

}  // namespace
}  // namespace tadpole
