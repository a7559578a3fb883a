// Models in files and in text. Errors give the cause, and the caller adds the file's name.
#pragma once

#include <string_view>

#include "graph/format/model.h"
#include "io/formats.h"

namespace tadpole::graph {

/// The constants are views that share the file's owner.
Model parse_graph_file(const io::Bytes& file);

/// Constants may name array files, relative to `directory`; without a directory, that is an error.
Model parse_graph_json(std::string_view text, const std::string* directory);

/// Loads a graph file or the JSON form. Its errors name the file.
Model load_model(const std::string& path);

/// Copies the bytes first.
Model model_from_bytes(std::span<const std::byte> bytes);

std::vector<std::byte> model_bytes(const Model& model);
void save_model(const Model& model, const std::string& path);

}  // namespace tadpole::graph
