// The fuzzer's targets, on valid inputs, on their cut and damaged forms, and on what the fuzzer has found.
#include <gtest/gtest.h>

#include "io/formats.h"
#include "tadpole/graph.h"
#include "tests_cpu/fuzz/targets.h"

namespace tadpole::fuzz {
namespace {

using namespace std::string_literals;

constexpr std::string_view kGraph = R"({
  "inputs": {"x": {"type": "float32", "shape": ["n", 3]}},
  "constants": {"limit": {"type": "float32", "value": [1, 2, 3]}},
  "nodes": [{"op": "less", "inputs": ["x", "limit"], "outputs": ["low"]},
            {"op": "nonzero", "inputs": ["low"], "outputs": ["places"], "args": {"size": 2}}],
  "outputs": ["places"]})";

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

}  // namespace
}  // namespace tadpole::fuzz
