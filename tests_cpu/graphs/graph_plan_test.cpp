// The checks of meaning, inference and planning that a graph goes through as it loads.
#include <gmock/gmock.h>

#include "call_support.h"
#include "tadpole/graph.h"

namespace tadpole {
namespace {

using support::throws;
using testing::HasSubstr;
using testing::Not;

GraphBuilder with_x(std::vector<Dimension> shape = {"n", 4}) {
  GraphBuilder builder;
  builder.input("x", DataType::kFloat32, std::move(shape));
  return builder;
}

auto building(const GraphBuilder& builder) {
  return [&builder] { builder.build(); };
}

TEST(GraphChecks, NameTheNodeAtFault) {
  EXPECT_TRUE(
      throws(building(with_x().node("add", {"x", "b"}, {"a"}).node("add", {"x", "a"}, {"b"}).output("a")),
             {"node 'a'", "cycle", "node 'b'"}));
  EXPECT_TRUE(
      throws(building(with_x().node("identity", {"dead"}, {"dead"}).output("x")), {"node 'dead'", "cycle"}));
  EXPECT_TRUE(throws(building(with_x().node("add", {"x", "z"}, {"y"}).output("y")),
                     {"node 'y'", "'z' is not defined"}));
  EXPECT_TRUE(throws(building(with_x().node("identity", {"x"}, {"x"}).output("x")),
                     {"node 'x'", "duplicate of an input"}));
  EXPECT_TRUE(
      throws(building(with_x().node("top_k", {"x"}, {"y", "y"}).output("y")), {"node 'y'", "duplicate"}));
  EXPECT_TRUE(throws(building(with_x().node("topk", {"x"}, {"y"}).output("y")), {"node 'y'", "top_k"},
                     ErrorCode::kUnknownOp));
  EXPECT_TRUE(
      throws(building(with_x().node("top_k", {"x"}, {"y"}).output("y")), {"node 'y'", "got 1 output"}));
  EXPECT_TRUE(throws(building(with_x().node("hardmax", {"x"}, {"y"}, {{"k", 1}}).output("y")),
                     {"node 'y'", "unknown argument 'k'"}));
}

TEST(GraphChecks, TakeAnEmptyOpNameForANameNotAHash) {
  EXPECT_TRUE(throws(building(with_x().node("", {"x"}, {"y"}).output("y")), {"node 'y'", "unknown op ''"},
                     ErrorCode::kUnknownOp));
}

TEST(GraphChecks, CoverInputsAndOutputs) {
  EXPECT_TRUE(throws(building(with_x()), {"no outputs"}));
  EXPECT_TRUE(throws(building(with_x().output("y")), {"output 'y' is not defined"}));
  EXPECT_TRUE(throws(building(with_x().output("x").output("x")), {"output 'x' is a duplicate"}));
  EXPECT_TRUE(throws(building(with_x({-1}).output("x")), {"input 'x'", "negative"}));
  EXPECT_TRUE(throws(building(with_x(std::vector<Dimension>(33, 1)).output("x")), {"input 'x'", "rank 33"}));
  EXPECT_TRUE(throws(building(with_x({""}).output("x")), {"input 'x'", "empty"}));
  EXPECT_TRUE(throws(building(with_x({std::string(1025, 'n')}).output("x")), {"at most 1024"}));
}

TEST(GraphChecks, RefuseAtLoadOnlyWhatNoLengthsCouldMend) {
  EXPECT_TRUE(throws(building(with_x().node("hardmax", {"x"}, {"y"}, {{"axis", 2}}).output("y")),
                     {"node 'y'", "axis"}));
  EXPECT_TRUE(throws(building(with_x().node("gather", {"x", "x"}, {"y"}).output("y")),
                     {"node 'y'", "'indices' is float32"}));
  EXPECT_TRUE(throws(building(with_x().node("top_k", {"x"}, {"y", "i"}, {{"k", 5}}).output("y")),
                     {"node 'y'", "k is 5"}));

  const Graph needs_many = with_x({"n"}).node("top_k", {"x"}, {"y", "i"}, {{"k", 50000}}).output("y").build();
  const NDArray zero = NDArray::scalar(0.0F);
  EXPECT_EQ(needs_many.run({zero.broadcast_to({60000})})[0].size(), 50000);
  EXPECT_TRUE(throws([&] { needs_many.run({zero.broadcast_to({3})}); }, {"node 'y'", "top_k", "k is 50000"}));

  // The slice is as long as the constant only if x is short.
  using List = std::vector<int64_t>;
  const Graph clamped =
      with_x({"n"})
          .constant("c", NDArray::from<float>({3}, {1, 2, 3}))
          .node("strided_slice", {"x"}, {"s"}, {{"begin", List{0}}, {"end", List{10}}, {"strides", List{1}}})
          .node("add", {"s", "c"}, {"y"})
          .output("y")
          .build();
  EXPECT_THAT(clamped.run({zero.broadcast_to({3})})[0].to_vector<float>(), testing::ElementsAre(1, 2, 3));
}

TEST(GraphChecks, HoldARunsInputsToTheDeclaration) {
  const Graph graph = with_x().input("w", DataType::kFloat32, {"n"}).output("x").build();
  const auto floats = [](const Shape& shape) { return NDArray::scalar(0.0F).broadcast_to(shape); };
  EXPECT_TRUE(throws([&] { graph.run({floats({2, 4})}); }, {"got 1 inputs", "takes 2"}));
  EXPECT_TRUE(throws(
      [&] {
        graph.run({floats({2, 5}), floats({2})});
      },
      {"input 'x'", "[2, 5]", "float32 [n, 4]"}));
  EXPECT_TRUE(throws(
      [&] {
        graph.run({floats({2, 4}), floats({3})});
      },
      {"input 'w'", "input 'x' makes n 2"}));
  EXPECT_TRUE(throws(
      [&] {
        graph.run({floats({2, 4}), NDArray::from<double>({2}, {1, 2})});
      },
      {"input 'w' is float64"}));
  EXPECT_TRUE(throws(
      [&] {
        graph.run({floats({2, 4}), NDArray::placeholder(DataType::kFloat32, {2})});
      },
      {"input 'w'", "placeholder"}));
}

TEST(GraphPlan, ShowsShapesAndChoices) {
  const Graph graph = with_x()
                          .constant("half", NDArray::scalar(0.5F))
                          .constant("row", NDArray::from<int64_t>({1}, {0}))
                          .node("add", {"half", "half"}, {"one"})
                          .node("hardmax", {"x"}, {"unused"})
                          .node("permute", {"x"}, {"turned"})
                          .node("greater", {"turned", "one"}, {"high"})
                          .node("nonzero", {"high"}, {"where_high"})
                          .node("multiply", {"x", "half"}, {"halved"})
                          .node("gather", {"x", "row"}, {"first"})
                          .node("scatter_add", {"halved", "row", "first"}, {"summed"})
                          .output("where_high")
                          .output("summed")
                          .build();
  const std::string text = graph.describe();
  for (const char* line : {"constant one: float32 []", "turned: float32 [4, n]  (view)",
                           "high: bool [4, n]  (fused, or else buffer 0)", "where_high: int64 [?, 2]",
                           "summed: float32 [n, 4]  (in place)", "nodes folded: 1, nodes dropped: 1"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_THAT(text, Not(HasSubstr("unused")));
}

TEST(GraphPlan, InfersShapesPastACount) {
  const Graph graph = with_x({3, 4})
                          .input("keep", DataType::kBool, {3})
                          .node("boolean_mask", {"x", "keep"}, {"rows"})
                          .node("Where", {"keep"}, {"places"})
                          .node("add", {"rows", "places"}, {"sums"})
                          .node("nonzero", {"sums"}, {"five"}, {{"size", 5}})
                          .output("five")
                          .build();
  for (const char* line :
       {"rows: float32 [?, 4]", "places: int64 [?, 1]", "sums: float32 [?, 4]", "five: int64 [5, 2]"}) {
    EXPECT_THAT(graph.describe(), HasSubstr(line));
  }
}

TEST(GraphPlan, QuotesNamesForGraphviz) {
  const Graph graph = with_x().node("identity", {"x"}, {R"(a"b\)"}).output(R"(a"b\)").build();
  EXPECT_THAT(graph.to_dot(), HasSubstr(R"(label="a\"b\\\nfloat32 [n, 4]")"));
}

TEST(GraphPlan, LeavesAHugeConstantResultToTheRun) {
  const Graph graph = GraphBuilder()
                          .constant("i", NDArray::scalar<int64_t>(0))
                          .node("onehot", {"i"}, {"y"}, {{"depth", int64_t{1} << 40}})
                          .output("y")
                          .build();
  EXPECT_THAT(graph.describe(), HasSubstr("nodes folded: 0"));
}

TEST(GraphPlan, OrdersALongChainWrittenBackwardsInAFewBuffers) {
  constexpr int kNodes = 30000;
  GraphBuilder builder = with_x({});
  const auto name = [](int n) { return n == 0 ? "x" : std::to_string(n); };
  for (int n = kNodes; n > 0; --n) builder.node("add", {name(n - 1), "x"}, {name(n)});
  const Graph graph = builder.output(name(kNodes)).build();
  EXPECT_EQ(graph.run({NDArray::scalar(1.0F)})[0].at<float>({}), kNodes + 1);
  // Two are for the values inside fused groups, and two for those between them.
  EXPECT_TRUE(graph.describe().find("buffers: 4,") != std::string::npos);
}

}  // namespace
}  // namespace tadpole
