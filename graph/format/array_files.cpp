#include "graph/format/array_files.h"

#include <algorithm>

#include "io/load.h"

namespace tadpole::graph {
namespace {

/// FILE in FILE:NAME, or the whole reference.
std::string_view file_in(std::string_view reference, const std::filesystem::path& directory) {
  const auto before_colon = [&](std::string_view mark) {
    const size_t found = reference.find(mark);
    return found == std::string_view::npos ? reference : reference.substr(0, found + mark.size() - 1);
  };
  // The path of a .npy or safetensors file may itself hold ".npz:" or ".json:".
  const std::string_view plain = before_colon(".safetensors:");
  std::error_code error;
  if (std::filesystem::exists(directory / plain, error)) return plain;
  return std::min({plain, before_colon(".npz:"), before_colon(".json:")});
}

}  // namespace

NDArray ArrayFiles::load(std::string_view reference) {
  const std::string_view file = file_in(reference, directory_);
  const std::string_view name = reference.substr(std::min(file.size() + 1, reference.size()));
  const std::filesystem::path path = io::path_within(directory_, file, "graph");

  return io::naming_file(path, [&] {
    // Links to one index of shards from two directories are two models, as in a Hugging Face cache.
    std::error_code error;
    const std::pair place(
        io::regular_file(path),
        std::filesystem::canonical(std::filesystem::absolute(path, error).parent_path(), error));
    Opened& opened = opened_.try_emplace(place, path).first->second;
    if (const auto found = opened.arrays.find(name); found != opened.arrays.end()) return found->second;
    return opened.arrays.emplace(name, opened.file.array(name).contiguous()).first->second;
  });
}

}  // namespace tadpole::graph
