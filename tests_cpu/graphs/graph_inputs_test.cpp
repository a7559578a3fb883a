// Nodes that skip inputs, name them or take long lists of them, and choices that are written as words.
#include <gmock/gmock.h>

#include "call_support.h"
#include "tadpole/graph.h"

namespace tadpole {
namespace {

using support::throws;
using testing::HasSubstr;
using Integers = std::vector<int64_t>;

NDArray number(int64_t value) {
  return NDArray::scalar(value);
}

/// The node starts on line 3, and gives y. The input x is a scalar, and so is the constant c, which is 7.
/// declaration_test.cpp declares the ops whose names start with test_.
Graph with_node(const std::string& fields) {
  return Graph::from_json(R"({"inputs": {"x": {"type": "int64", "shape": []}},
    "constants": {"c": {"type": "int64", "value": 7}}, "outputs": ["y"], "nodes": [
    {"outputs": ["y"], )" +
                          fields + "}]}");
}

/// The graph runs twice, since the second run skips the checks, and then again from its file.
void expect_gives(const Graph& graph, const NDArray& x, const Integers& expected) {
  for (const Graph& form : {graph, graph, Graph::from_bytes(graph.to_bytes())})
    EXPECT_EQ(form.run({x})[0].to_vector<int64_t>(), expected);
}

TEST(GraphInputs, MayBeSkippedOrNamedInJson) {
  for (const std::string inputs : {R"(["x", null, "c"])", R"(["x", "", "c"])", R"({"c": "c", "a": "x"})",
                                   R"({"a": "x", "b": null, "c": "c"})"}) {
    SCOPED_TRACE(inputs);
    expect_gives(with_node(R"("op": "test_echo", "inputs": )" + inputs), number(1), {1, -1, 7});
  }
  expect_gives(with_node(R"("op": "test_old_echo", "inputs": ["x", "c", null])"), number(1), {1, 7, -1});
}

TEST(GraphInputs, MayBeSkippedOrNamedInTheBuilder) {
  const Arguments arguments = {{"depth", 3}, {"dtype", DataType::kInt64}};
  const auto start = [] {
    GraphBuilder builder;
    builder.input("x", DataType::kInt64, {}).constant("c", number(7)).output("y");
    return builder;
  };
  const Graph skipped = start().node("onehot", {"x", "", "", "c"}, {"y"}, arguments).build();
  const Graph named = start().node("onehot", {"x"}, {"y"}, arguments, {{"off", "c"}}).build();
  expect_gives(skipped, number(1), {7, 1, 7});
  EXPECT_TRUE(named.to_bytes() == skipped.to_bytes());
  EXPECT_THAT(named.describe(), HasSubstr("onehot(x, _, _, c; depth=3, dtype=int64)\n  -> y: int64 [3]"));
  EXPECT_THAT(named.to_dot(), testing::Not(HasSubstr("v3")));
  std::vector<NodeProfile> profile;
  named.run({number(1)}, &profile);
  EXPECT_EQ(profile.at(0).bytes, 5 * 8);

  const Graph folded = start().node("onehot", {"c", "", "", "c"}, {"y"}, arguments).build();
  EXPECT_THAT(folded.describe(), HasSubstr("nodes folded: 1"));
  expect_gives(folded, number(1), {7, 7, 7});
  EXPECT_TRUE(throws(
      [&] {
        start().node("onehot", {"x"}, {"y"}, arguments, {{"indices", "c"}}).build();
      },
      {"node 'y': onehot: input 'indices' is given twice"}));
}

TEST(GraphInputs, EachMistakeNamesItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("op": "test_old_echo", "inputs": ["x", null, "c"])", "input 'b' is skipped"},
      {R"("op": "add", "inputs": [null, "x"])", "input 'x' is missing"},
      {R"("op": "add", "inputs": ["x", ""])", "input 'y' is missing"},
      {R"("op": "add", "inputs": {"y": "x"})", "input 'x' is missing"},
      {R"("op": "add", "inputs": {"x": "x", "z": "x"})", "add: unknown input 'z'; expected x, y"},
      {R"("op": "add", "inputs": {"x": "x", "x": "x"})", R"("x" appears twice)"},
      {R"("op": "add", "inputs": {"x": ["x", "x"]})", "input 'x' is given twice"},
      {R"("op": "add", "inputs": {"x": 1})", "a name is 1"},
      {R"("op": "concat", "inputs": {"inputs": []})", "is an empty list"},
      {R"("op": "concat", "inputs": ["x", null])", "input 'inputs[1]' is missing"},
      {R"("op": "concat", "inputs": [])", "expected 1 to 65536"},
      {R"("op": "pad", "inputs": ["x", "c"], "args": {"mode": "mirror"})",
       "mode is 'mirror'; expected 0 (constant)"},
      {R"("op": "pad", "inputs": ["x", "c"], "args": {"mode": 9})", "mode is 9; expected 0 (constant)"},
  };
  for (const auto& entry : cases)
    EXPECT_TRUE(throws([&] { with_node(entry.first); }, {"line 3", entry.second})) << entry.first;
}

TEST(GraphInputs, AListHoldsFrom1To65536) {
  const auto concat_of = [](size_t count, const char* first) {
    GraphBuilder builder;
    builder.input("x", DataType::kInt64, {1}).constant("c", number(7).reshape({1})).output("y");
    std::vector<std::string> inputs(count, "c");
    inputs[0] = first;
    return builder.node("concat", inputs, {"y"}).build();
  };
  for (const size_t count : {1, 17, 33, 65536}) {
    SCOPED_TRACE(count);
    Integers expected(count, 7);
    const Graph folded = concat_of(count, "c");
    EXPECT_THAT(folded.describe(), HasSubstr("nodes folded: 1"));
    EXPECT_EQ(folded.run({number(1).reshape({1})})[0].to_vector<int64_t>(), expected);
    expected[0] = 1;
    const Graph graph = concat_of(count, "x");
    EXPECT_THAT(graph.describe(), HasSubstr("output y: int64 [" + std::to_string(count) + "]"));
    expect_gives(graph, number(1).reshape({1}), expected);
  }
  EXPECT_TRUE(throws([&] { concat_of(65537, "x"); }, {"got 65537 inputs; expected 1 to 65536"}));
}

TEST(GraphInputs, EveryIntermediateOfAListLivesUntilItsUse) {
  GraphBuilder builder;
  builder.input("v0", DataType::kInt64, {"n"}).constant("one", number(1)).output("y");
  std::vector<std::string> parts;
  Integers expected;
  for (int n = 1; n <= 100; ++n) {
    builder.node("add", {"v" + std::to_string(n - 1), "one"}, {parts.emplace_back("v" + std::to_string(n))});
    expected.push_back(n);
  }
  expect_gives(builder.node("concat", parts, {"y"}).build(), number(0).reshape({1}), expected);
}

TEST(GraphChoices, AWordIsItsNumber) {
  const auto with_mood = [](const std::string& mood) {
    return with_node(R"("op": "test_echo", "inputs": ["x"], "args": {"mood": )" + mood + "}");
  };
  EXPECT_TRUE(with_mood(R"("very_glad")").to_bytes() == with_mood("1").to_bytes());
  EXPECT_THAT(with_mood("1").describe(), HasSubstr("test_echo(x; mood=very_glad)"));
}

}  // namespace
}  // namespace tadpole
