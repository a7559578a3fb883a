// Tells a graph file from the JSON form by its contents.
#include "graph/format/file_layout.h"
#include "graph/format/json_document.h"
#include "graph/format/storage.h"
#include "io/load.h"

namespace tadpole::graph {
namespace {

void check_graph_start(std::string_view start) {
  if (has_graph_identifier(start)) return;
  if (start.starts_with(io::kNpyMagic) || io::looks_like_safetensors(start)) {
    fail(ErrorCode::kFile, "it is an array file, not a graph");
  }
  io::reject_lookalike(start);
  // A graph file's first numbers have zero bytes, as most binary headers do, and JSON has none.
  constexpr size_t kHeaderBytes = 64;
  const std::string_view header = start.substr(0, kHeaderBytes);
  check_json_start(header);
  if (header.find('\0') != std::string_view::npos)
    fail(ErrorCode::kFile, "it is neither a graph file nor JSON in UTF-8");
  check_json_start(start);
}

}  // namespace

Model load_model(const std::string& path) {
  return io::load(path, check_graph_start, [&](const io::Bytes& file) {
    if (has_graph_identifier(file.text())) return parse_graph_file(file);
    check_graph_start(file.text());
    const std::string directory = io::directory_of(path);
    return parse_graph_json(file.text(), &directory);
  });
}

}  // namespace tadpole::graph
