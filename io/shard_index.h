// A sharded model's model.safetensors.index.json, whose "weight_map" gives each tensor's file.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace tadpole::io {

using WeightMap = std::map<std::string, std::string, std::less<>>;

/// Whether the text opens a JSON object. Fails if it does, and is longer than an index may be.
bool starts_shard_index(std::string_view start);

/// Time and memory follow the length of the JSON text, whatever it holds.
WeightMap parse_shard_index(std::string_view json);

}  // namespace tadpole::io
