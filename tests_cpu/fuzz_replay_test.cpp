// The fuzzer's targets, on valid inputs, on their cut and damaged forms, and on what the fuzzer has found.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "io/formats.h"
#include "tadpole/graph.h"
#include "tests_cpu/fuzz/targets.h"
#include "zip_support.h"

namespace tadpole::fuzz {
namespace {

using namespace std::string_literals;

constexpr std::string_view kGraph = R"({
  "inputs": {"x": {"type": "float32", "shape": ["n", 3]}},
  "constants": {"limit": {"type": "float32", "value": [1, 2, 3]}},
  "nodes": [{"op": "less", "inputs": ["x", "limit"], "outputs": ["low"]},
            {"op": "boolean_mask", "inputs": ["x", "low"], "outputs": ["kept"], "args": {"axis": 0}}],
  "outputs": ["kept"]})";

void replay_with_damage(Target target, std::string_view valid) {
  EXPECT_TRUE(target(valid));
  for (size_t place = 0; place < valid.size(); ++place) {
    SCOPED_TRACE(place);
    EXPECT_FALSE(target(valid.substr(0, place)));
    std::string damaged(valid);
    damaged[place] ^= 1;
    EXPECT_NO_THROW(target(damaged));
  }
}

TEST(FuzzReplay, Npy) {
  replay_with_damage(try_npy, io::npy_header(DataType::kInt16, {2, 2}) + "abcdefgh");
}

TEST(FuzzReplay, Npz) {
  for (const bool deflated : {false, true}) {
    const std::string archive =
        zip_of("a.npy", io::npy_header(DataType::kInt16, {2, 2}) + "abcdefgh", deflated);
    replay_with_damage(try_npz, archive);
  }
}

TEST(FuzzReplay, ShardIndex) {
  replay_with_damage(try_shard_index,
                     R"({"metadata": {"n": [1]}, "weight_map": {"a": "./1", "b": "x/./2"}})");
}

TEST(FuzzReplay, Safetensors) {
  const std::string header = R"({"a": {"dtype": "I16", "shape": [2, 2], "data_offsets": [0, 8]}})";
  replay_with_damage(try_safetensors,
                     static_cast<char>(header.size()) + "\0\0\0\0\0\0\0"s + header + "abcdefgh");
}

TEST(FuzzReplay, GraphFile) {
  const std::vector<std::byte> file = Graph::from_json(kGraph).to_bytes();
  replay_with_damage(try_graph_file, {reinterpret_cast<const char*>(file.data()), file.size()});
}

TEST(FuzzReplay, GraphJson) {
  replay_with_damage(try_graph_json, kGraph);
}

// Folding it would score 3 billion pairs while a tiny file loads.
TEST(FuzzFindings, ALongProductIsLeftForTheRun) {
  const auto plan_for = [](int64_t rows) {
    return GraphBuilder()
        .constant("one", NDArray::scalar<int64_t>(0))
        .node("onehot", {"one"}, {"row"}, {{"depth", rows}, {"dtype", DataType::kFloat16}})
        .node("reshape", {"row"}, {"x"}, {{"shape", std::vector<int64_t>{rows, 1}}})
        .node("matmul_top_k", {"x", "x"}, {"scores", "indices"}, {{"k", 1}})
        .output("scores")
        .build()
        .describe();
  };
  EXPECT_THAT(plan_for(100), testing::HasSubstr("nodes folded: 3"));
  EXPECT_THAT(plan_for(55000), testing::HasSubstr("nodes folded: 2"));
}

TEST(FuzzFindings, CountlessEmptyItemsAreNotSearched) {
  const std::vector<NDArray> best = find_op("matmul_top_k")
                                        .run({NDArray::empty(DataType::kFloat64, {1, 0}),
                                              NDArray::empty(DataType::kFloat64, {int64_t{1} << 59, 0})},
                                             {{"k", 3}});
  EXPECT_THAT(best[0].to_vector<double>(), testing::ElementsAre(0, 0, 0));
  EXPECT_THAT(best[1].to_vector<int64_t>(), testing::ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace tadpole::fuzz
