#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "io/safetensors.h"
#include "tadpole/ndarray.h"

namespace tadpole::graph {

/// Holds the arrays that a JSON graph's constants name. Each is loaded once, however often and by whatever
/// path it is named.
class ArrayFiles {
 public:
  explicit ArrayFiles(std::filesystem::path directory) : directory_(std::move(directory)) {}

  /// Takes FILE.npy or FILE.safetensors:NAME, and gives the array in C order.
  NDArray load(std::string_view reference);

 private:
  NDArray read(const std::filesystem::path& file, const std::string* tensor_name);

  std::filesystem::path directory_;
  std::map<std::filesystem::path, io::SafetensorsFile> opened_;
  std::map<std::pair<std::filesystem::path, std::string>, NDArray> loaded_;
};

}  // namespace tadpole::graph
