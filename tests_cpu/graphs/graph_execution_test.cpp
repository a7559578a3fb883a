// Running a graph gives what running its nodes one by one gives.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "call_support.h"
#include "process_support.h"
#include "random_graphs/random_graph.h"
#include "tadpole/op_boilerplate.h"
#include "tadpole/tadpole.hpp"

namespace tadpole {
namespace {

using namespace random_graphs;

TEST(RandomGraphs, GiveTheSameBitsAsTheirNodesOneByOne) {
  std::set<std::string> ran;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    const RandomGraph test = make_random_graph(seed, {.is_static = seed % 4 == 0});
    ASSERT_EQ(fault_in(test), "");
    std::vector<NodeProfile> profile;
    ASSERT_EQ(difference(test.graph.run(test.samples[0].inputs, &profile), test.samples[0].expected), "");
    for (const NodeProfile& node : profile) ran.insert(node.op);
  }
  for (const char* fusion : {"greater+where", "less+nonzero", "equals+boolean_mask", "sigmoid+multiply"}) {
    EXPECT_THAT(ran, testing::Contains(testing::HasSubstr(fusion)));
  }
}

TEST(RandomGraphs, GiveTheSameBitsInTiles) {
  for (uint64_t seed = 2000; seed < 2040; ++seed) {
    SCOPED_TRACE(seed);
    ASSERT_EQ(fault_in(make_random_graph(
                  seed, {.is_static = seed % 4 == 0, .multiplies = false, .is_large = true})),
              "");
  }
}

TEST(RandomGraphs, GiveTheSameBitsFromTheirFiles) {
  support::expect_on_a_small_stack([] {
    for (uint64_t seed = 1000; seed < 1060; ++seed) {
      SCOPED_TRACE(seed);
      RandomGraph test = make_random_graph(seed);
      test.graph = Graph::from_bytes(test.graph.to_bytes());
      ASSERT_EQ(fault_in(test), "");
    }
  });
}

/// An array that the op made in its last call, which must outlive the run and the graph.
NDArray& kept_by_op() {
  static NDArray kept;
  return kept;
}

// It needs C order, and its shape depends on values.
DECLARE_TYPES(test_positives) {
  op.summary("Splits off the positive elements.")
      .input("x", TypeList<int64_t>{}, "The values.")
      .int_arg("most", 100, "More positive elements than this are an error.")
      .output("positives", "In order.")
      .output("count", "Their number.");
}

std::vector<int64_t> positives_of(const NDArray& x) {
  std::vector<int64_t> values(x.data<int64_t>(), x.data<int64_t>() + x.size());
  std::erase_if(values, [](int64_t value) { return value <= 0; });
  return values;
}

DECLARE_SHAPE_FN(test_positives) {
  return {{DataType::kInt64, {std::ssize(positives_of(block.input_values(0)))}}, {DataType::kInt64, {}}};
}

CUSTOM_OP_IMPL(test_positives, 1, 2, false, 0, 0) {
  const std::vector<int64_t> values = positives_of(INPUT_VARIABLE(0));
  REQUIRE_TRUE(std::ssize(values) <= INT_ARG("most"), "too many");
  std::ranges::copy(values, OUTPUT_VARIABLE(0).data<int64_t>());
  OUTPUT_VARIABLE(1).at<int64_t>({}) = std::ssize(values);
  kept_by_op() = OUTPUT_VARIABLE(0).copy();
}

TEST(GraphExecution, RunsAProgramsOwnOp) {
  using Integers = std::vector<int64_t>;
  {
    const Graph graph = GraphBuilder()
                            .input("x", DataType::kInt64, {"n", 2})
                            .node("permute", {"x"}, {"columns"})
                            .node("test_positives", {"columns"}, {"kept", "count"}, {{"most", 3}})
                            .node("multiply", {"kept", "count"}, {"y"})
                            .output("y")
                            .build();
    const auto run = [&](const Integers& x) {
      return graph.run({NDArray::from<int64_t>({2, 2}, x)})[0].to_vector<int64_t>();
    };
    EXPECT_EQ(run({1, 2, 3, -4}), (Integers{3, 9, 6}));
    EXPECT_EQ(run({-1, 2, 3, -4}), (Integers{6, 4}));
    EXPECT_TRUE(support::throws([&] { run({1, 2, 3, 4}); }, {"node 'kept'", "test_positives", "too many"}));
    EXPECT_EQ(run({0, 0, 0, 0}), Integers{});
    EXPECT_EQ(run({5, 6, 7, 0}), (Integers{15, 21, 18}));
  }
  EXPECT_EQ(std::exchange(kept_by_op(), {}).to_vector<int64_t>(), (Integers{5, 7, 6}));
}

}  // namespace
}  // namespace tadpole
