#include "graph.h"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include "inputs.h"
#include "results.h"
#include "tadpole/graph.h"
#include "value_text.h"

namespace tadpole::cli {
namespace {

using Words = std::vector<std::string>;

std::string source_of(const std::string& path) {
  return path == "-" ? "/dev/stdin" : path;
}

Graph load_graph(const std::string& path) {
  return Graph::load(source_of(path));
}

void require_not_source(const std::string& graph_path, const std::string& output_path) {
  if (std::error_code missing; std::filesystem::equivalent(source_of(graph_path), output_path, missing)) {
    fail(ErrorCode::kInvalidArgument, detail::printable(output_path),
         ": -o would replace the source of the graph");
  }
}

/// The position of NAME, if the word is NAME=VALUE. Both may hold '=', so it is the longest name that fits.
std::optional<size_t> named_position(const std::string& word, const Words& names, const char* noun) {
  for (size_t sign = word.size(); sign-- > 0;) {
    if (word[sign] != '=') continue;
    const auto found = std::ranges::find(names, std::string_view(word).substr(0, sign));
    if (found != names.end()) return found - names.begin();
  }
  if (const size_t sign = word.find('='); sign < word.find('/')) {
    fail(ErrorCode::kInvalidArgument, "the graph has no ", noun, " '",
         detail::printable(word.substr(0, sign)), "'; expected ",
         names.empty() ? "none" : comma_separated(names), " (if it is a file, write ./",
         detail::printable(word), ")");
  }
  return std::nullopt;
}

/// One value for each name. Words without a name take the places that are left, in order.
Words in_declared_order(const Words& words, const Words& names, const char* noun) {
  std::vector<std::optional<std::string>> values(names.size());
  Words unnamed;
  for (const std::string& word : words) {
    const std::optional<size_t> position = named_position(word, names, noun);
    if (!position) {
      unnamed.push_back(word);
      continue;
    }
    const std::string& name = names[*position];
    if (values[*position])
      fail(ErrorCode::kInvalidArgument, noun, " '", detail::printable(name), "' is given twice");
    values[*position] = word.substr(name.size() + 1);
  }

  Words ordered;
  auto next = unnamed.begin();
  for (const std::optional<std::string>& value : values) {
    if (!value && next == unnamed.end()) {
      fail(ErrorCode::kInvalidArgument, noun, " '", detail::printable(names[ordered.size()]),
           "' is missing; expected ", comma_separated(names));
    }
    ordered.push_back(value ? *value : *next++);
  }
  if (next != unnamed.end()) {
    fail(ErrorCode::kInvalidArgument, "the graph has ", names.size(), " ", noun, "(s), but got ",
         words.size(), "; the first extra one is '", detail::printable(*next), "'");
  }
  return ordered;
}

std::vector<NDArray> read_graph_inputs(const Graph& graph, const Words& words, Device device) {
  Words names;
  for (const GraphInput& input : graph.inputs()) names.push_back(input.name);
  std::vector<NDArray> inputs;
  for (const std::string& word : in_declared_order(words, names, "input")) {
    const GraphInput& declared = graph.inputs()[inputs.size()];
    try {
      inputs.push_back(read_input(word, declared.dtype));
    } catch (const Error& error) {
      fail(error.code(), "input '", detail::printable(declared.name), "': ", error.what());
    }
  }
  for (NDArray& input : inputs) input = input.to(device);
  return inputs;
}

std::string profile_table(std::vector<NodeProfile> rows) {
  NodeProfile total{"total", "", 0, 0};
  size_t name_width = total.name.size();
  size_t op_width = 2;
  for (NodeProfile& row : rows) {
    row.name = detail::printable(row.name);
    total.seconds += row.seconds;
    total.bytes += row.bytes;
    name_width = std::max(name_width, row.name.size());
    op_width = std::max(op_width, row.op.size());
  }
  rows.push_back(total);

  std::ostringstream table;
  table << std::fixed << std::setprecision(1);
  const auto add_line = [&](const std::string& name, const std::string& op, auto time, auto bytes) {
    table << std::left << std::setw(static_cast<int>(name_width) + 2) << name
          << std::setw(static_cast<int>(op_width)) << op << std::right << std::setw(14) << time
          << std::setw(14) << bytes << "\n";
  };
  add_line("node", "op", "microseconds", "bytes");
  for (const NodeProfile& row : rows) add_line(row.name, row.op, 1e6 * row.seconds, row.bytes);
  return table.str();
}

}  // namespace

void compile_graph(const std::string& path, const std::string& output_path) {
  require_name_for(".tpg", output_path);
  require_not_source(path, output_path);
  load_graph(path).save(output_path == "-" ? "/dev/stdout" : output_path);
}

std::string show_graph(const std::string& path, bool as_dot) {
  const Graph graph = load_graph(path);
  return as_dot ? graph.to_dot() : graph.describe();
}

std::string run_graph(const std::string& path, const RunRequest& request, bool with_profile) {
  const Device device = parse_device(request.device);
  const Graph graph = load_graph(path);
  Words paths;
  if (!request.output_paths.empty())
    paths = in_declared_order(request.output_paths, graph.outputs(), "output");
  check_output_paths(path, graph.outputs().size(), paths);
  for (const std::string& output_path : paths) require_not_source(path, output_path);
  const std::vector<NDArray> inputs = read_graph_inputs(graph, request.inputs, device);
  if (!with_profile) return deliver(graph.run(inputs), graph.outputs(), paths);

  graph.run(inputs);  // A first run also pays for reading mapped files, starting threads and new buffers.
  std::vector<NodeProfile> profile;
  std::string text = deliver(graph.run(inputs, &profile), graph.outputs(), paths);
  std::cerr << profile_table(std::move(profile));
  return text;
}

}  // namespace tadpole::cli
