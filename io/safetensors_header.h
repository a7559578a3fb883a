#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tadpole::io {

/// A tensor as the header gives it: the fields have the right JSON types, and the numbers are not negative.
struct TensorEntry {
  std::optional<std::string> dtype;
  std::optional<std::vector<int64_t>> shape;
  std::optional<std::vector<int64_t>> data_offsets;
};

using TensorEntries = std::map<std::string, TensorEntry, std::less<>>;

/// Time and memory follow the length of the JSON text, whatever it holds.
TensorEntries parse_safetensors_header(std::string_view json);

}  // namespace tadpole::io
