#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "io/array_file.h"
#include "tadpole/ndarray.h"

namespace tadpole::graph {

/// Holds the arrays that a JSON graph's constants name. Each is loaded once, however often it is named.
class ArrayFiles {
 public:
  explicit ArrayFiles(std::filesystem::path directory) : directory_(std::move(directory)) {}

  /// Takes FILE, FILE.npz:NAME, FILE.safetensors:NAME or INDEX.json:NAME, and gives the array in C order.
  NDArray load(std::string_view reference);

 private:
  struct Opened {
    explicit Opened(const std::string& path) : file(path) {}

    io::ArrayFile file;
    std::map<std::string, NDArray, std::less<>> arrays;
  };

  std::filesystem::path directory_;
  /// The key is the file and the directory that it was named in, with their links resolved.
  std::map<std::pair<std::filesystem::path, std::filesystem::path>, Opened> opened_;
};

}  // namespace tadpole::graph
