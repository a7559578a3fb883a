#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "io/formats.h"
#include "io/zip.h"

namespace tadpole::io {

/// NumPy's .npz format: a zip archive of .npy files. Its directory is read once, for any number of arrays.
class NpzFile {
 public:
  explicit NpzFile(Bytes file);

  /// The name may have or lack ".npy". An empty one stands for the only array.
  NDArray array(std::string_view name);

 private:
  const ZipMember& member_for(std::string_view name) const;

  Bytes file_;
  std::map<std::string, ZipMember, std::less<>> members_;
  uint64_t allowance_;  ///< How many more bytes the members may expand to.
};

}  // namespace tadpole::io
