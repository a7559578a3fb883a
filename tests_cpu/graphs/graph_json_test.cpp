// The JSON form of a graph, as far as the Model.
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cmath>

#include "call_support.h"
#include "file_support.h"
#include "graph/format/json_document.h"
#include "graph/format/storage.h"

namespace tadpole::graph {
namespace {

using namespace std::string_literals;
using support::Fragments;
using support::throws;

constexpr const char* kExample = R"({
  "outputs": ["v", "i"],
  "inputs": {"z": {"type": "float32", "shape": ["n", 4]}, "a": {"shape": [], "type": "bool"}},
  "constants": {"t": {"type": "float32", "value": 0.5}},
  "nodes": [
    {"op": "top_k", "inputs": ["z"], "outputs": ["v", "i"], "args": {"k": 5
    }},

    {"op": 18446744073709551615, "outputs": ["caf\u00e9"]}
  ]
})";

Model parse(const std::string& text) {
  return parse_graph_json(text, nullptr);
}

std::string with_line_ends(std::string_view text, const char* line_end) {
  std::string result;
  for (const char letter : text) result += letter == '\n' ? line_end : std::string(1, letter);
  return result;
}

/// The part starts on line 2.
std::string graph_with(const std::string& part) {
  return "{\"outputs\": [],\n" + part + "\n}";
}

std::string constant(const std::string& fields) {
  return graph_with(R"("constants": {"c": {)" + fields + "}}");
}

std::string typed(const std::string& type, const std::string& value) {
  return constant(R"("type": ")" + type + R"(", "value": )" + value);
}

std::string node(const std::string& fields) {
  return graph_with(R"("nodes": [{"outputs": ["y"], )" + fields + "}]");
}

std::string argument(const std::string& value) {
  return node(R"("op": "cast", "args": {"a": )" + value + "}");
}

NDArray value_of(const std::string& text) {
  return parse(text).constants.at(0).value;
}

testing::AssertionResult refused(const std::string& text, Fragments fragments) {
  return throws([&] { parse(text); }, fragments);
}

TEST(GraphJson, ReadsEveryPartInItsWrittenOrder) {
  const Model model = parse(kExample);
  ASSERT_EQ(model.inputs.size(), 2U);
  EXPECT_EQ(model.inputs[0].name, "z");
  EXPECT_EQ(model.inputs[0].dtype, DataType::kFloat32);
  EXPECT_TRUE(model.inputs[0].shape == (std::vector<Dimension>{"n", 4}));
  EXPECT_TRUE(model.inputs[1].shape.empty());
  EXPECT_EQ(model.constants.at(0).value.at<float>({}), 0.5F);
  ASSERT_EQ(model.nodes.size(), 2U);
  EXPECT_EQ(model.nodes[0].op, "top_k");
  EXPECT_EQ(model.nodes[0].inputs, std::vector<std::string>{"z"});
  EXPECT_TRUE(model.nodes[0].arguments == (Arguments{{"k", 5}}));
  EXPECT_EQ(model.nodes[1].op_hash, UINT64_MAX);
  EXPECT_EQ(model.nodes[1].outputs.at(0), "café");
  EXPECT_EQ(model.outputs, (std::vector<std::string>{"v", "i"}));
  EXPECT_EQ(parse(node(R"("op": -2)")).nodes.at(0).op_hash, UINT64_MAX - 1);
}

TEST(GraphJson, ABomAndAnyLineEndReadTheSame) {
  for (const char* start : {"", "\xEF\xBB\xBF"}) {
    for (const char* line_end : {"\n", "\r\n", "\r"}) {
      const Model model = parse(start + with_line_ends(kExample, line_end) + line_end);
      EXPECT_TRUE(model_bytes(model) == model_bytes(parse(kExample)));
      EXPECT_EQ(model.nodes.at(0).line, 6);
      EXPECT_EQ(model.nodes.at(1).line, 9);
      EXPECT_TRUE(refused(start + with_line_ends(typed("int8", "[1,\n300\n]"), line_end), {"line 3: 300"}));
    }
  }
  EXPECT_TRUE(refused("\xFF\xFE{\0}\0"s, {"UTF-16"}));
}

TEST(GraphJson, NumbersAreExactOrRoundedOnce) {
  EXPECT_EQ(value_of(typed("int64", "9007199254740993")).at<int64_t>({}), 9007199254740993);
  EXPECT_EQ(value_of(typed("int32", "[1e3, 2.0, true]")).to_vector<int32_t>(), (std::vector{1000, 2, 1}));
  // Just above a tie, which rounding to a double first would make exact.
  EXPECT_EQ(value_of(typed("float32", "16777217.000000000001")).at<float>({}), 16777218.0F);
  EXPECT_TRUE(std::signbit(value_of(typed("float32", "-0")).at<float>({})));
  EXPECT_TRUE(std::isnan(static_cast<float>(value_of(typed("float16", R"("nan")")).at<Float16>({}))));
  EXPECT_EQ(value_of(typed("float64", "1e25")).at<double>({}), 1e25);
  EXPECT_EQ(value_of(typed("float64", "10000000000000000000000000")).at<double>({}), 1e25);
}

TEST(GraphJson, AShapeComesFromTheNestingOrIsStated) {
  const std::vector<std::pair<std::string, Shape>> cases = {
      {"1", {}},
      {"[]", {0}},
      {"[[], []]", {2, 0}},
      {"[[[1], [2]]]", {1, 2, 1}},
      {R"([], "shape": [0, 3])", {0, 3}},
      {R"(1, "shape": [1, 1])", {1, 1}},
      {R"([[1, 2]], "shape": [1, 2])", {1, 2}},
      {R"([1, 2, 3, 4], "shape": [2, 2])", {2, 2}},
  };
  for (const auto& [value, shape] : cases) EXPECT_EQ(value_of(typed("int8", value)).shape(), shape) << value;
  EXPECT_EQ(value_of(typed("int8", "[[1, 2], [3, 4]]")).at<int8_t>({1, 0}), 3);
}

TEST(GraphJson, AnArgumentsKindFollowsItsSpelling) {
  const std::vector<std::pair<std::string, ArgumentValue>> cases = {
      {"-9223372036854775808", INT64_MIN},
      {"1.0", 1.0},
      {"1e2", 100.0},
      {R"("-inf")", -HUGE_VAL},
      {"false", false},
      {R"("uint8")", DataType::kUInt8},
      {"[2, -1]", std::vector<int64_t>{2, -1}},
      {"[]", std::vector<int64_t>{}},
  };
  for (const auto& [text, value] : cases)
    EXPECT_TRUE(parse(argument(text)).nodes.at(0).arguments.at(0).second == value) << text;
}

TEST(GraphJson, EachMistakeNamesItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {graph_with(R"("node": [])"), R"(unknown key "node" in the graph; the keys are "inputs", )"},
      {graph_with(R"("outputs": [])"), R"("outputs" appears twice in the graph)"},
      {graph_with(R"("nodes": {})"), R"("nodes" is an object; expected a list)"},
      {graph_with(R"("nodes": [null])"), "a node is null; expected an object"},
      {graph_with(R"("nodes": [1,])"), "a comma too many"},
      {graph_with("// note"), "JSON has no comments"},
      {graph_with("'nodes': []"), "double quotes"},
      {argument("True"), "lower case"},
      {argument("-Infinity"), R"("-inf" as strings)"},
      {graph_with("\"\xFF\": 1"), "UTF-8"},
      {graph_with(R"("inputs": ["x"])"), R"("inputs" is a list; expected an object)"},
      {graph_with(R"("inputs": {"x": {"type": "bool"}})"), R"(input "x" has no "shape")"},
      {graph_with(R"("inputs": {"x": {"type": "float", "shape": []}})"), "unknown type 'float'"},
      {graph_with(R"("inputs": {"x": {"type": "bool", "shape": [-1]}})"), "a length is -1"},
      {graph_with(R"("inputs": {"x": {"type": "bool", "shape": ["4"]}})"), "without quotes"},
      {constant(R"("value": 1)"), R"(constant "c" has no "type")"},
      {constant(R"("type": "bool")"), R"(constant "c" has no "value")"},
      {constant(R"("file": "w.npy", "value": 1)"), "takes no other key"},
      {constant(R"("file": "w.npy")"), "only a graph that is loaded from a file"},
      {typed("uint8", "-1"), "-1 does not fit uint8"},
      {typed("int64", "9223372036854775808"), "does not fit int64"},
      {typed("int32", "0.5"), "0.5 does not fit int32"},
      {typed("int32", R"("nan")"), "does not fit int32"},
      {typed("bool", "2"), "2 does not fit bool"},
      {typed("float16", "1e5"), "does not fit float16"},
      {typed("float32", "1e-60"), "does not fit float32"},
      {typed("float64", "1e999"), "overflow"},
      {typed("float32", R"("1.5")"), R"(an element is "1.5")"},
      {typed("float32", R"([{"a": 1, "b": 2}])"), "an element is an object"},
      {typed("int8", "[[1, 2], [3]]"), "ragged list: expected a list of length 2"},
      {typed("int8", "[1, [2]]"), "ragged list: expected a number"},
      {typed("int8", "[[], 1]"), "ragged list"},
      {typed("int8", R"(0, "shape": [1000000000000])"), R"(but "value" has shape [])"},
      {typed("int8", R"([[1, 2]], "shape": [2, 1])"), R"("shape" is [2, 1], but "value" has shape [1, 2])"},
      {typed("int8", R"([], "shape": [0, 4294967296, 4294967296])"), "overflows"},
      {typed("int8", std::string(33, '[') + std::string(33, ']')), "nested more than 32 deep"},
      {node(R"("inputs": [])"), R"(a node has no "op")"},
      {node(R"("op": "")"), "expected a name or a 64-bit hash"},
      {node(R"("op": 1.5)"), "expected a name or a 64-bit hash"},
      {node(R"("op": "f", "inputs": "x")"), R"("inputs" is "x"; expected a list)"},
      {node(R"("op": "f", "inputs": [1])"), "a name is 1; expected a string"},
      {node(R"("op": "f", "k": 1)"), R"(unknown key "k" in a node)"},
      {argument(R"(1, "a": 2)"), R"("a" appears twice in "args")"},
      {argument(R"(1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1, "g": 1, "h": 1, "b": 2)"),
       R"("b" appears twice)"},
      {argument("null"), R"(argument "a" is null)"},
      {argument(R"("5")"), R"(argument "a" is "5")"},
      {argument("[1.5]"), R"(an item of argument "a" is 1.5)"},
      {argument("9223372036854775808"), "does not fit int64"},
      {"{\"outputs\": []}\n{}", "invalid JSON"},
      {"{\"outputs\": []}\n\0{}"s, "invalid JSON"},
      {"{\n\"outputs\": [\n\n", "end of input"},
      {"\n{}", R"(the graph has no "outputs")"},
      {"\n[]", "the graph is a list"},
  };
  for (const auto& [text, cause] : cases) EXPECT_TRUE(refused(text, {"line 2: ", cause})) << text;
  EXPECT_TRUE(refused("", {"line 1: ", "end of input"}));
}

TEST(GraphJson, SizesPastTheLimitsAreRefused) {
  EXPECT_TRUE(refused(std::string(1'000'000, '['), {"line 1: ", "nested over 64 deep"}));
  std::string nodes = "0";
  for (size_t i = 0; i < kMaxNodes; ++i) nodes += ",0";
  EXPECT_TRUE(refused(graph_with(R"("nodes": [)" + nodes + "]"), {"line 2: ", "1000001 nodes"}));
}

class GraphJsonFiles : public Files {
 protected:
  Model load_naming(const std::string& file) const {
    return load_model(put("g.json", constant(R"("file": ")" + file + '"')));
  }

  void SetUp() override {
    Files::SetUp();
    const std::string header = R"({"a:b": {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]}})";
    put("w.safetensors", static_cast<char>(header.size()) + std::string(7, '\0') + header + "\3\4");
    std::string npy = io::npy_header(DataType::kUInt8, {2, 2});
    put("w.npy", npy.replace(npy.find("False"), 5, "True ") + "\1\2\3\4");
  }
};

TEST_F(GraphJsonFiles, ConstantsComeFromFilesBesideTheGraphInCOrder) {
  EXPECT_EQ(content_of(load_naming("w.safetensors:a:b").constants.at(0).value), "\3\4");
  const Model model = load_model(
      put("g.json", graph_with(R"("constants": {"a": {"file": "w.npy"}, "b": {"file": "./w.npy"}})")));
  const NDArray& first = model.constants.at(0).value;
  EXPECT_TRUE(first.is_contiguous());
  EXPECT_EQ(content_of(first), "\1\3\2\4");
  EXPECT_EQ(model.constants.at(1).value.bytes(), first.bytes()) << "a file is copied once at most";
}

TEST_F(GraphJsonFiles, OnlyRegularArrayFilesAreRead) {
  ASSERT_EQ(mkfifo(path("pipe.npy").c_str(), 0600), 0);
  put("empty.npy", "");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"pipe.npy", "pipe.npy: it is not a regular file"},
      {".", "not a regular file"},
      {path("w.npy"), "leaves the graph's directory"},
      {"../w.npy", "leaves the graph's directory"},
      {"a/../../w.safetensors:a:b", "leaves the graph's directory"},
      {"absent.npy", "absent.npy: cannot open"},
      {"empty.npy", "the file is empty"},
      {"g.json", "neither an array file nor an index"},
      {"w.npy\\u0000x", "control character"},
      {"w.safetensors", "no tensor was named"},
      {"w.safetensors:c", "w.safetensors: no tensor is named 'c'"},
  };
  for (const auto& entry : cases) {
    EXPECT_TRUE(
        throws([&] { load_naming(entry.first); }, {"g.json: line 2: ", entry.second}, ErrorCode::kFile));
  }
}

TEST_F(GraphJsonFiles, TextPastTheLimitIsRefusedUnread) {
  fs::resize_file(put("g.json", kExample), kMaxJsonBytes + 1);
  EXPECT_TRUE(throws([&] { load_model(path("g.json")); }, {"g.json", "longer than the limit of 268435456"}));
}

}  // namespace
}  // namespace tadpole::graph
