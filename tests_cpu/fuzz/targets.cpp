#include "tests_cpu/fuzz/targets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "io/load.h"
#include "io/npz.h"
#include "io/shard_index.h"
#include "tadpole/graph.h"
#include "tadpole/io.h"

namespace tadpole::fuzz {
namespace {

constexpr int64_t kMaxInputElements = 4096;

void require(bool holds, const char* fault) {
  if (!holds) throw std::logic_error(fault);
}

/// Nothing if the input is refused. No input is large enough to excuse running out of memory.
template <typename Parse>
auto parsed(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInternal || error.code() == ErrorCode::kOutOfMemory) throw;
    require(*error.what() != '\0', "a refusal has no message");
    return std::nullopt;
  }
}

/// In a block of exactly its size, so that ASan sees a read past the end.
io::Bytes file_of(std::string_view input) {
  const auto bytes = std::as_bytes(std::span(input));
  const auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
  return {*copy, copy};
}

std::string read_elements(const NDArray& array) {
  if (array.size() == 0) return {};
  const NDArray dense = array.contiguous();
  return {reinterpret_cast<const char*>(dense.bytes()),
          static_cast<size_t>(dense.size() * dense.item_size())};
}

bool use_array(const std::optional<NDArray>& array, std::string_view input, int64_t expansion = 1) {
  if (!array) return false;
  require(array->size() * array->item_size() <= expansion * std::ssize(input),
          "an array is larger than its file can hold");
  read_elements(*array);
  require(to_string(*array).starts_with(to_string(array->dtype())), "an array prints without its type");
  return true;
}

/// Zeros and ones for integers, so that indices are mostly in range; any bits for floats.
void fill(const NDArray& array) {
  const bool any_bits = is_float(array.dtype());
  for (int64_t i = 0; i < array.size(); ++i) {
    const uint64_t bits = static_cast<uint64_t>(i) * 0x9E3779B97F4A7C15U;
    const uint64_t element = any_bits ? bits : bits >> 63;
    std::memcpy(array.bytes() + i * array.item_size(), &element, static_cast<size_t>(array.item_size()));
  }
}

/// Nothing if the graph's fixed lengths are too large.
std::optional<std::vector<NDArray>> small_inputs(const Graph& graph, int64_t symbolic_length) {
  std::vector<NDArray> arrays;
  for (const GraphInput& input : graph.inputs()) {
    Shape shape;
    int64_t elements = 1;
    for (const Dimension& dimension : input.shape) {
      const auto* fixed = std::get_if<int64_t>(&dimension);
      const int64_t length = fixed != nullptr ? *fixed : symbolic_length;
      elements *= std::clamp<int64_t>(length, 1, kMaxInputElements + 1);
      if (elements > kMaxInputElements) return std::nullopt;
      shape.push_back(length);
    }
    fill(arrays.emplace_back(NDArray::empty(input.dtype, shape)));
  }
  return arrays;
}

/// The outputs' shapes and the hashes of their elements. Nothing if the run fails for its inputs, or asks for
/// more memory than there is.
std::optional<std::string> outcome_of(const Graph& graph, const std::vector<NDArray>& inputs) {
  try {
    const std::vector<NDArray> outputs = graph.run(inputs);
    require(outputs.size() == graph.outputs().size(), "a run gave the wrong number of outputs");
    std::string outcome;
    for (const NDArray& output : outputs) {
      require(output.has_values() && output.is_contiguous(), "an output is not an array in C order");
      outcome += detail::join_text(output.shape(), std::hash<std::string>()(read_elements(output)));
    }
    return outcome;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInternal) throw;
    return std::nullopt;
  }
}

/// The second run reuses the first one's shapes and buffers.
void run_twice(const Graph& graph, int64_t symbolic_length) {
  const auto inputs = small_inputs(graph, symbolic_length);
  const auto first = inputs ? outcome_of(graph, *inputs) : std::nullopt;
  if (inputs && first) require(outcome_of(graph, *inputs) == first, "two runs differ");
}

bool use_graph(const std::optional<Graph>& graph, std::string_view input) {
  if (!graph) return false;
  require(!graph->describe().empty() && !graph->to_dot().empty(), "a graph has no description");
  const std::vector<std::byte> saved = graph->to_bytes();
  require(Graph::from_bytes(saved).to_bytes() == saved, "a graph changes when it is saved and loaded");
  constexpr std::array<int64_t, 4> kSymbolicLengths = {0, 1, 2, 50};
  run_twice(*graph, kSymbolicLengths[input.size() % kSymbolicLengths.size()]);
  return true;
}

}  // namespace

bool try_npy(std::string_view input) {
  return use_array(parsed([&] { return io::parse_npy(file_of(input)); }), input);
}

bool try_npz(std::string_view input) {
  constexpr int64_t kMaxDeflateRatio = 1032;
  bool accepted = false;
  for (const char* name : {"a", "b"}) {
    accepted |=
        use_array(parsed([&] { return io::NpzFile(file_of(input)).array(name); }), input, kMaxDeflateRatio);
  }
  return accepted;
}

bool try_shard_index(std::string_view input) {
  const io::Bytes file = file_of(input);
  if (!io::starts_shard_index(file.text())) return false;
  const auto shards = parsed([&] { return io::parse_shard_index(file.text()); });
  if (!shards) return false;
  for (const auto& entry : *shards) {
    const auto path = parsed([&] { return io::path_within("model", entry.second, "index"); });
    require(!path || path->lexically_normal().string().starts_with("model/"), "a shard leaves the directory");
  }
  return true;
}

bool try_safetensors(std::string_view input) {
  bool accepted = false;
  for (const char* name : {"a", "b"}) {
    accepted |= use_array(parsed([&] { return io::parse_safetensors(file_of(input), name); }), input);
  }
  return accepted;
}

bool try_graph_file(std::string_view input) {
  return use_graph(parsed([&] { return Graph::from_bytes(std::as_bytes(std::span(input))); }), input);
}

bool try_graph_json(std::string_view input) {
  return use_graph(parsed([&] { return Graph::from_json(input); }), input);
}

}  // namespace tadpole::fuzz
