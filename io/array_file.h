#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "io/npz.h"
#include "io/safetensors.h"
#include "io/shard_index.h"

namespace tadpole::io {

/// The safetensors files that an index names. Each is opened when one of its tensors is first asked for.
class ShardedModel {
 public:
  ShardedModel(std::string_view index, std::filesystem::path directory)
      : shard_of_(parse_shard_index(index)), directory_(std::move(directory)) {}

  NDArray tensor(std::string_view name);

 private:
  WeightMap shard_of_;
  std::filesystem::path directory_;
  std::map<std::filesystem::path, SafetensorsFile> opened_;
};

/// A .npy file, an .npz archive, a safetensors file or an index of shards, told apart by their contents.
class ArrayFile {
 public:
  explicit ArrayFile(const std::string& path);

  /// The name is empty for a .npy file.
  NDArray array(std::string_view name);

 private:
  std::variant<Bytes, NpzFile, SafetensorsFile, ShardedModel> content_;
};

}  // namespace tadpole::io
