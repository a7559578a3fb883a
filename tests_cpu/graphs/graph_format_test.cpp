// Graph files: what the writer gives, hostile ones that are built here table by table, and the stored
// samples.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "call_support.h"
#include "file_support.h"
#include "generated/graph_generated.h"
#include "graph/format/storage.h"

namespace tadpole::graph {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;
using schema::ElementType;
using support::Fragments;
using support::throws;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string file_of(const Model& model) {
  const std::vector<std::byte> bytes = model_bytes(model);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

testing::AssertionResult refused(const std::string& file, Fragments fragments = {}) {
  return throws([&] { parse_graph_file(bytes_of(file)); }, fragments, ErrorCode::kFile);
}

Model varied_model() {
  Model model;
  model.inputs = {{"x", DataType::kBFloat16, {"n", 0, int64_t{1} << 40}}, {"größe", DataType::kBool, {}}};
  model.constants = {{"empty", NDArray::empty(DataType::kInt16, {0, 3})},
                     {"scalar", NDArray::scalar<uint8_t>(7)},
                     {"matrix", NDArray::from<double>({2, 2}, {1, 2, 3, 4})}};
  const Arguments arguments = {{"int", std::numeric_limits<int64_t>::min()},
                               {"float", -0.0},
                               {"bool", false},
                               {"type", DataType::kBool},
                               {"list", std::vector<int64_t>{3, -1}},
                               {"none", std::vector<int64_t>{}}};
  model.nodes = {{"first", 0, {"x", "scalar"}, {"a", "b"}, arguments}, {"", ~uint64_t{0}, {}, {"c"}, {}}};
  model.outputs = {"c", "a"};
  return model;
}

/// A file that the writer would never give.
struct HandMadeFile {
  void add_constant(ElementType type, const std::vector<int64_t>& shape, uint64_t offset, uint64_t size) {
    constants.push_back(schema::CreateConstantDirect(builder, "w", type, &shape, offset, size));
  }

  void add_node_with(schema::Value kind, Offset<void> value) {
    const std::vector names{schema::CreateNameDirect(builder, "y")};
    const std::vector arguments{schema::CreateArgumentDirect(builder, "k", kind, value)};
    nodes.push_back(schema::CreateNodeDirect(builder, "top_k", 0, nullptr, &names, &arguments));
  }

  std::string finish(size_t data_bytes = 0, uint32_t version = 1) {
    schema::FinishSizePrefixedGraphBuffer(
        builder, schema::CreateGraphDirect(builder, version, &inputs, &constants, &nodes, &outputs));
    std::string file(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
    if (!constants.empty()) file.resize((file.size() + 63) / 64 * 64 + data_bytes);
    return file;
  }

  FlatBufferBuilder builder;
  std::vector<Offset<schema::Input>> inputs;
  std::vector<Offset<schema::Constant>> constants;
  std::vector<Offset<schema::Node>> nodes;
  std::vector<Offset<schema::Name>> outputs;
};

std::string constant_file(ElementType type, const std::vector<int64_t>& shape, uint64_t offset, uint64_t size,
                          size_t data_bytes) {
  HandMadeFile file;
  file.add_constant(type, shape, offset, size);
  return file.finish(data_bytes);
}

TEST(GraphFile, KeepsEveryPartOfAModel) {
  const Model original = varied_model();
  const Model model = parse_graph_file(bytes_of(file_of(original)));
  ASSERT_EQ(model.inputs.size(), 2U);
  ASSERT_EQ(model.constants.size(), 3U);
  ASSERT_EQ(model.nodes.size(), 2U);
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(model.inputs[i].name, original.inputs[i].name);
    EXPECT_EQ(model.inputs[i].dtype, original.inputs[i].dtype);
    EXPECT_TRUE(model.inputs[i].shape == original.inputs[i].shape);
    const auto parts = [](const Node& node) {
      return std::tie(node.op, node.op_hash, node.inputs, node.outputs, node.arguments);
    };
    EXPECT_TRUE(parts(model.nodes[i]) == parts(original.nodes[i])) << i;
  }
  for (size_t i = 0; i < 3; ++i) {
    const auto& [name, value] = model.constants[i];
    EXPECT_EQ(name, original.constants[i].name);
    EXPECT_EQ(value.dtype(), original.constants[i].value.dtype());
    EXPECT_EQ(value.shape(), original.constants[i].value.shape());
    EXPECT_EQ(content_of(value), content_of(original.constants[i].value));
  }
  EXPECT_TRUE(std::signbit(std::get<double>(model.nodes[0].arguments.at(1).second)));
  EXPECT_EQ(model.outputs, original.outputs);
  EXPECT_EQ(file_of(model), file_of(original));
}

TEST(GraphFile, TheDensestFilesThatTheWriterGivesStillOpen) {
  Model model;
  model.constants.assign(2000, {"", NDArray::scalar(true)});
  EXPECT_EQ(model_from_bytes(model_bytes(model)).constants.size(), 2000U);
  model = {};
  model.nodes.resize(2000);
  EXPECT_EQ(model_from_bytes(model_bytes(model)).nodes.size(), 2000U);
}

TEST(GraphFile, ConstantsAreAlignedWhereverTheBytesLie) {
  for (const size_t shift : {0U, 1U, 16U}) {
    io::Bytes file = bytes_of(std::string(shift, ' ') + file_of(varied_model()));
    file.data = file.data.subspan(shift);
    const NDArray matrix = parse_graph_file(file).constants.at(2).value;
    EXPECT_EQ(reinterpret_cast<uintptr_t>(matrix.bytes()) % 64, 0U);
    EXPECT_EQ(matrix.to_vector<double>(), (std::vector<double>{1, 2, 3, 4}));
  }
}

TEST(GraphFile, EveryTruncationAndAnyAdditionIsRefused) {
  const std::string file = file_of(varied_model());
  for (size_t size = 12; size < file.size(); ++size)
    EXPECT_TRUE(refused(file.substr(0, size), {"truncated"})) << size;
  for (size_t size = 1; size < 12; ++size) EXPECT_TRUE(refused(file.substr(0, size), {"not a graph file"}));
  EXPECT_TRUE(refused("", {"empty"}));
  EXPECT_TRUE(refused(file + '\n', {"the graph ends at byte"}));
}

TEST(GraphFile, ADamagedByteIsRefusedOrGivesAModelThatSaves) {
  const std::string original = file_of(varied_model());
  size_t unverified = 0;
  for (size_t position = 0; position < original.size(); ++position) {
    for (const int flip : {0x01, 0x04, 0x80}) {
      std::string file = original;
      file[position] = static_cast<char>(file[position] ^ flip);
      try {
        EXPECT_FALSE(file_of(parse_graph_file(bytes_of(file))).empty());
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kFile) << position << ": " << error.what();
        if (std::strstr(error.what(), "FlatBuffers verification") != nullptr) ++unverified;
      }
    }
  }
  EXPECT_GT(unverified, 100U);
}

TEST(GraphFile, ANewerVersionIsNamedWhateverItsOtherFieldsHold) {
  FlatBufferBuilder builder;
  const flatbuffers::uoffset_t start = builder.StartTable();
  builder.AddElement<uint32_t>(schema::Graph::VT_VERSION, 3, 0);
  builder.AddElement<uint32_t>(schema::Graph::VT_NODES, 0xFFFFFFFF, 0);
  builder.FinishSizePrefixed(Offset<schema::Graph>(builder.EndTable(start)), "TPGR");
  EXPECT_TRUE(refused({reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()},
                      {"format version 3", "newer Tadpole"}));
  EXPECT_TRUE(refused(HandMadeFile().finish(0, 0), {"no format version"}));
}

TEST(GraphFile, ConstantsMustMatchTheirBytes) {
  constexpr ElementType kType = ElementType::Float32;
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_EQ(parse_graph_file(bytes_of(constant_file(kType, {2, 3}, 64, 24, 88))).constants.at(0).value.size(),
            6);
  EXPECT_TRUE(
      refused(constant_file(kType, {2, 3}, 0, 20, 20), {"constant 'w'", "has 20 bytes", "[2, 3] needs 24"}));
  EXPECT_TRUE(refused(constant_file(kType, {2, 3}, 0, 28, 28), {"has 28 bytes"}));
  EXPECT_TRUE(refused(constant_file(kType, {kHuge}, 0, 4 * kHuge, 24), {"constant 'w'", "truncated"}));
  EXPECT_TRUE(refused(constant_file(kType, {kHuge, kHuge, 0}, 0, 0, 0), {"overflows"}));
  EXPECT_TRUE(refused(constant_file(kType, {-2, -3}, 0, 24, 24), {"negative length"}));
  EXPECT_TRUE(
      refused(constant_file(kType, std::vector<int64_t>(33, 1), 0, 4, 4), {"33 axes; the limit is 32"}));
  EXPECT_TRUE(refused(constant_file(kType, {1}, 32, 4, 36), {"offset 32 is not a multiple of 64"}));
  EXPECT_TRUE(refused(constant_file(kType, {1}, ~uint64_t{63}, 4, 4), {"past the end"}));
  EXPECT_TRUE(refused(constant_file(ElementType::Unset, {1}, 0, 4, 4), {"unknown element type 0"}));

  HandMadeFile overlapping;
  overlapping.add_constant(kType, {32}, 0, 128);
  overlapping.add_constant(kType, {16}, 64, 64);
  EXPECT_TRUE(refused(overlapping.finish(128), {"before the end of the previous constant"}));
}

TEST(GraphFile, UnknownTypesAndKindsOfArgumentAreRefused) {
  constexpr auto kUnknownType = static_cast<ElementType>(14);
  HandMadeFile input;
  input.inputs = {schema::CreateInputDirect(input.builder, "x", kUnknownType)};
  EXPECT_TRUE(refused(input.finish(), {"input 'x'", "unknown element type 14"}));

  HandMadeFile type;
  type.add_node_with(schema::Value::TypeValue, schema::CreateTypeValue(type.builder, kUnknownType).Union());
  EXPECT_TRUE(refused(type.finish(), {"node 'y'", "unknown element type 14"}));

  HandMadeFile kind;
  kind.add_node_with(static_cast<schema::Value>(6), schema::CreateIntValue(kind.builder, 1).Union());
  EXPECT_TRUE(refused(kind.finish(), {"node 'y'", "argument 'k' has no value"}));

  HandMadeFile absent;
  absent.add_node_with(schema::Value::IntValue, {});
  EXPECT_TRUE(refused(absent.finish(), {"node 'y'", "argument 'k' has no value"}));
}

TEST(GraphFile, SharedPartsCannotMultiplyTheWork) {
  HandMadeFile names;
  names.outputs.assign(10'000, schema::CreateNameDirect(names.builder, std::string(100'000, 'a').c_str()));
  EXPECT_TRUE(refused(names.finish(), {"expand to over 32 times"}));

  HandMadeFile lists;
  const std::vector<int64_t> values(100'000);
  lists.add_node_with(schema::Value::IntListValue,
                      schema::CreateIntListValueDirect(lists.builder, &values).Union());
  lists.nodes.resize(10'000, lists.nodes[0]);
  EXPECT_TRUE(refused(lists.finish(), {"node 'y'", "expand to over 32 times"}));

  HandMadeFile tables;
  const std::vector inputs(50'000, schema::CreateNameDirect(tables.builder, "x"));
  tables.nodes.assign(50'000, schema::CreateNodeDirect(tables.builder, "add", 0, &inputs));
  EXPECT_TRUE(refused(tables.finish(), {"verification"}));
}

TEST(GraphFile, SizesPastTheLimitsAreRefused) {
  HandMadeFile nodes;
  nodes.nodes.assign(kMaxNodes + 1, schema::CreateNode(nodes.builder));
  EXPECT_TRUE(refused(nodes.finish(), {"1000001 nodes; the limit is 1000000"}));

  HandMadeFile axes;
  const std::vector shape(33, schema::CreateDimension(axes.builder, 1));
  axes.inputs = {schema::CreateInputDirect(axes.builder, "x", ElementType::Bool, &shape)};
  EXPECT_TRUE(refused(axes.finish(), {"input 'x'", "33 axes"}));

  std::string file = HandMadeFile().finish();
  file[3] = '\x40';
  EXPECT_TRUE(refused(file, {"the limit is 1073741824"}));
}

using GraphFiles = Files;

TEST_F(GraphFiles, ConstantsAreUsedInPlaceFromTheMapping) {
  save_model(varied_model(), path("g"));
  EXPECT_EQ(get("g"), file_of(varied_model()));
  const NDArray matrix = load_model(path("g")).constants.at(2).value;
  const auto address = reinterpret_cast<uintptr_t>(matrix.bytes());
  EXPECT_EQ(address % 64, 0U);

  std::ifstream maps("/proc/self/maps");
  std::string mapping;
  for (std::string line; std::getline(maps, line) && std::stoull(line, nullptr, 16) <= address;)
    mapping = line;
  EXPECT_TRUE(mapping.ends_with(fs::canonical(path("g")).string())) << mapping;

  save_model({}, path("g"));
  EXPECT_EQ(matrix.to_vector<double>(), (std::vector<double>{1, 2, 3, 4}));
  EXPECT_EQ(names(), std::set<std::string>{"g"});
}

TEST_F(GraphFiles, ConstantsMayLiePastFourGigabytes) {
  constexpr int64_t kLarge = int64_t{5} << 30;
  HandMadeFile file;
  file.add_constant(ElementType::UInt8, {kLarge}, 0, kLarge);
  file.add_constant(ElementType::UInt8, {}, kLarge, 1);
  put("g", file.finish());
  fs::resize_file(path("g"), fs::file_size(path("g")) + kLarge);  // a hole, which takes no space
  std::ofstream(path("g"), std::ios::app) << '\7';
  const Model model = load_model(path("g"));
  EXPECT_EQ(model.constants.at(0).value.size(), kLarge);
  EXPECT_EQ(model.constants.at(1).value.at<uint8_t>({}), 7);
}

TEST_F(GraphFiles, ErrorsNameTheFileAndWhatItIs) {
  const auto load_fails = [](const std::string& file, const char* cause) {
    return throws([&] { load_model(file); }, {file, cause}, ErrorCode::kFile);
  };
  EXPECT_TRUE(load_fails(path("absent"), "cannot open"));
  EXPECT_TRUE(load_fails(put("empty", ""), "empty"));
  EXPECT_TRUE(load_fails(put("cut", file_of(varied_model()).substr(0, 99)), "truncated"));
  EXPECT_TRUE(load_fails(put("array", io::npy_header(DataType::kBool, {0})), "an array file, not a graph"));
  EXPECT_TRUE(load_fails(put("zeros", std::string(100, '\0')), "neither a graph file nor JSON"));
  EXPECT_TRUE(throws([&] { save_model({}, path("absent/g")); }, {"absent/g"}, ErrorCode::kFile));
}

Graph sample(const std::string& name) {
  return Graph::load(TADPOLE_GRAPH_SAMPLES "/" + name);
}

template <typename T>
void expect_array(const NDArray& actual, const Shape& shape, std::initializer_list<T> values) {
  EXPECT_EQ(actual.dtype(), dtype_of<T>());
  EXPECT_EQ(actual.shape(), shape) << to_string(dtype_of<T>());
  EXPECT_EQ(content_of(actual), content_of(NDArray::from(shape, values))) << to_string(dtype_of<T>());
}

TEST(GraphVersion1, EveryTypeStillReads) {
  for (const char* name : {"v1_types.tpg", "v1_types.json"}) {
    SCOPED_TRACE(name);
    const std::vector<NDArray> out = sample(name).run({NDArray::from<int64_t>({2}, {1, 0})});
    ASSERT_EQ(out.size(), 15U);
    expect_array<bool>(out[0], {2}, {true, false});
    expect_array<int8_t>(out[1], {2}, {INT8_MIN, INT8_MAX});
    expect_array<int16_t>(out[2], {2}, {INT16_MIN, INT16_MAX});
    expect_array<int32_t>(out[3], {2}, {INT32_MIN, INT32_MAX});
    expect_array<int64_t>(out[4], {2}, {INT64_MIN, INT64_MAX});
    expect_array<uint8_t>(out[5], {2}, {1, UINT8_MAX});
    expect_array<uint16_t>(out[6], {2}, {1, UINT16_MAX});
    expect_array<uint32_t>(out[7], {2}, {1, UINT32_MAX});
    expect_array<uint64_t>(out[8], {2}, {1, UINT64_MAX});
    expect_array<Float16>(out[9], {2}, {Float16(-0.0F), Float16(65504.0F)});
    expect_array<BFloat16>(out[10], {2}, {BFloat16(1.5F), BFloat16(-HUGE_VALF)});
    expect_array<float>(out[11], {2}, {0.1F, HUGE_VALF});
    expect_array<double>(out[12], {2}, {0.1, -1e300});
    expect_array<int16_t>(out[13], {0, 3}, {});
    expect_array<uint64_t>(out[14], {2}, {UINT64_MAX, 1});
  }
}

TEST(GraphVersion1, EveryKindOfArgumentAndAHashStillRun) {
  for (const char* name : {"v1_nodes.tpg", "v1_nodes.json"}) {
    SCOPED_TRACE(name);
    const Graph graph = sample(name);
    EXPECT_TRUE(graph.inputs().at(1).shape == (std::vector<Dimension>{"n", 4}));
    EXPECT_EQ(graph.outputs(), (std::vector<std::string>{"flat", "marks", "picked"}));
    const std::vector<NDArray> out =
        graph.run({NDArray::from<float>({2, 4}, {4, 1, 3, 2, 0, 9, -1, 8}),
                   NDArray::from<int32_t>({2, 4}, {10, 11, 12, 13, 14, 15, 16, 17})});
    ASSERT_EQ(out.size(), 3U);
    constexpr double kOff = -kInfinity;
    expect_array<float>(out[0], {1, 4}, {1, 2, -1, 0});
    expect_array<double>(out[1], {2, 2, 2}, {kOff, 0.25, kOff, kOff, kOff, kOff, 0.25, kOff});
    expect_array<int32_t>(out[2], {2, 2}, {13, 16, 14, 11});
  }
}

TEST(GraphVersion2, SkippedInputsListsAndChoicesStillRun) {
  for (const char* name : {"v2_inputs.tpg", "v2_inputs.json"}) {
    SCOPED_TRACE(name);
    const std::vector<NDArray> out = sample(name).run({NDArray::from<int64_t>({2}, {1, 0})});
    ASSERT_EQ(out.size(), 2U);
    expect_array<int64_t>(out[0], {2, 6}, {0, 7, 7, 1, 0, 7, 7, 0, 1, 7, 7, 0});
    expect_array<int64_t>(out[1], {4}, {1, 1, 1, 0});
  }
}

TEST(GraphFile, StatesTheOldestVersionThatHoldsIt) {
  const auto version_of = [](const Graph& graph) {
    return schema::GetSizePrefixedGraph(graph.to_bytes().data())->version();
  };
  EXPECT_EQ(version_of(sample("v1_nodes.json")), 1U);
  EXPECT_EQ(version_of(sample("v2_inputs.json")), 2U);
  GraphBuilder builder;
  builder.input("x", DataType::kFloat32, {4})
      .node("top_k", {"x", ""}, {"values", "at"}, {{"k", 1}})
      .output("at");
  EXPECT_EQ(version_of(builder.build()), 1U) << "a skip at the end is the same as no input";
}

}  // namespace
}  // namespace tadpole::graph
