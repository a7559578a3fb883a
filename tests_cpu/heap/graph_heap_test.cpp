// How much memory a graph's run asks for besides its outputs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "heap_meter.h"
#include "random_graphs/random_graph.h"

namespace tadpole {
namespace {

using namespace random_graphs;

constexpr int64_t kElements = 1 << 20;
constexpr int64_t kBytes = 4 * kElements;

heap::Use use_of_run(const Graph& graph, const Arrays& inputs) {
  const heap::Use before = heap::used_so_far();
  graph.run(inputs);
  const heap::Use after = heap::used_so_far();
  return {after.allocations - before.allocations, after.bytes - before.bytes};
}

/// The list of outputs, and each one's elements and owner.
int64_t allocations_for_outputs(const Graph& graph) {
  return 1 + 2 * std::ssize(graph.outputs());
}

NDArray zeros(DataType type, const Shape& shape) {
  NDArray array = NDArray::empty(type, shape);
  std::memset(array.bytes(), 0, static_cast<size_t>(array.size() * array.item_size()));
  return array;
}

GraphBuilder with_input_x() {
  GraphBuilder builder;
  builder.input("x", DataType::kFloat32, {"n"}).constant("one", NDArray::scalar(1.0F));
  return builder;
}

class GraphHeap : public testing::Test {
 protected:
  void TearDown() override { set_thread_limit(0); }

  void SetUp() override {
    set_thread_limit(1);  // the thread pool allocates when it pleases
    if (!heap::is_metered()) GTEST_SKIP() << "malloc can be metered only with glibc and without sanitizers";
  }
};

TEST_F(GraphHeap, ARepeatedStaticRunAllocatesOnlyItsOutputs) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const RandomGraph test = make_random_graph(seed, {.is_static = true, .is_large = seed % 20 == 0});
    for (const Sample& sample : test.samples) {
      test.graph.run(sample.inputs);
      ASSERT_EQ(use_of_run(test.graph, sample.inputs).allocations, allocations_for_outputs(test.graph))
          << "seed " << seed << "\n"
          << test.graph.describe();
    }
  }
}

TEST_F(GraphHeap, LongListsAndSkippedInputsAllocateNothingMore) {
  const Graph graph = with_input_x()
                          .node("cast", {"x"}, {"labels"}, {{"dtype", DataType::kInt32}})
                          .node("onehot", {"labels", "", "one"}, {"hot"}, {{"depth", 2}})
                          .node("concat", std::vector<std::string>(100, "hot"), {"joined"})
                          .output("joined")
                          .build();
  const Arrays inputs = {zeros(DataType::kFloat32, {8})};
  graph.run(inputs);
  EXPECT_EQ(use_of_run(graph, inputs).allocations, allocations_for_outputs(graph));
}

TEST_F(GraphHeap, TheScratchOfLargeOpsIsKeptToo) {
  Random random(1);
  const Arrays inputs = {random_values(random, DataType::kFloat16, {400, 600}),
                         random_integers(random, DataType::kInt32, {50}, 0, 399)};
  const Graph graph = GraphBuilder()
                          .input("x", DataType::kFloat16, {400, 600})
                          .input("at", DataType::kInt32, {50})
                          .node("gather", {"x", "at"}, {"rows"})
                          .node("scatter_add", {"x", "at", "rows"}, {"sum"})
                          .node("permute", {"sum"}, {"columns"})
                          .node("top_k", {"columns"}, {"best", "places"}, {{"k", 300}})
                          .node("matmul", {"rows", "columns"}, {"product"})
                          .node("matmul_top_k", {"rows", "x"}, {"scores", "nearest"}, {{"k", 10}})
                          .node("nonzero", {"columns"}, {"hits"}, {{"size", 1000}})
                          .output("best")
                          .output("product")
                          .output("nearest")
                          .output("hits")
                          .build();
  graph.run(inputs);
  EXPECT_EQ(use_of_run(graph, inputs).allocations, allocations_for_outputs(graph));
}

// The tests below measure a first run, which has kept nothing: all that it asks for bounds its peak.

TEST_F(GraphHeap, ALongChainTakesTwoBuffersAndItsOutput) {
  GraphBuilder builder = with_input_x();
  std::string last = "x";
  for (int link = 0; link < 30; ++link) {
    const std::string next = std::to_string(link);
    builder.node(link % 3 == 1 ? "identity" : "add",
                 link % 3 == 1 ? std::vector{last} : std::vector<std::string>{last, "one"}, {next});
    last = next;
  }
  const Graph graph = builder.output(last).build();
  EXPECT_LT(use_of_run(graph, {zeros(DataType::kFloat32, {kElements})}).bytes, 3 * kBytes + kBytes / 8);
}

TEST_F(GraphHeap, AFusedChainStoresOnlyItsResultAndKeepsItsScratch) {
  const Graph graph = with_input_x()
                          .input("halves", DataType::kFloat16, {"n"})
                          .node("add", {"x", "one"}, {"sum"})
                          .node("multiply", {"sum", "sum"}, {"square"})
                          .node("less", {"square", "x"}, {"low"})
                          .node("where", {"low", "halves", "halves"}, {"chosen"})
                          .node("add", {"chosen", "sum"}, {"y"})
                          .output("y")
                          .build();
  const Arrays inputs = {zeros(DataType::kFloat32, {kElements}), zeros(DataType::kFloat16, {kElements})};
  EXPECT_LT(use_of_run(graph, inputs).bytes, kBytes + kBytes / 16);
  EXPECT_EQ(use_of_run(graph, inputs).allocations, allocations_for_outputs(graph));
}

TEST_F(GraphHeap, AFusedMaskIsNotStored) {
  const Arrays inputs = {zeros(DataType::kFloat32, {kElements})};
  const auto bytes_for = [&](const std::string& op, const std::vector<std::string>& operands) {
    const Graph graph =
        with_input_x().node("greater", {"x", "one"}, {"mask"}).node(op, operands, {"y"}).output("y").build();
    return use_of_run(graph, inputs).bytes;
  };
  EXPECT_LT(bytes_for("where", {"mask", "x", "one"}), kBytes + kElements / 16);
  // These two keep a bit for each element, and their results are empty.
  EXPECT_LT(bytes_for("nonzero", {"mask"}), kElements / 4);
  EXPECT_LT(bytes_for("boolean_mask", {"x", "mask"}), kElements / 4);
}

TEST_F(GraphHeap, AScatterOverAnIntermediateDoesNotCopyIt) {
  const Graph graph = with_input_x()
                          .constant("at", NDArray::scalar(int64_t{5}))
                          .node("add", {"x", "one"}, {"sum"})
                          .node("scatter_add", {"sum", "at", "one"}, {"once"})
                          .node("scatter_add", {"once", "at", "one"}, {"twice"})
                          .output("twice")
                          .build();
  const Arrays inputs = {zeros(DataType::kFloat32, {kElements})};
  EXPECT_LT(use_of_run(graph, inputs).bytes, kBytes + kBytes / 8);
  EXPECT_EQ(graph.run(inputs)[0].at<float>({5}), 3);
}

}  // namespace
}  // namespace tadpole
