#pragma once

#include <cstdint>
#include <string_view>

#include "io/formats.h"
#include "io/safetensors_header.h"

namespace tadpole::io {

/// A file whose header is parsed and checked once, for any number of tensors.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(Bytes file);

  NDArray tensor(std::string_view name) const;

 private:
  Bytes file_;
  TensorEntries entries_;
  uint64_t data_offset_ = 0;
};

}  // namespace tadpole::io
