#pragma once

#include <cstdint>
#include <string>

#include "tadpole/ndarray.h"

namespace tadpole::io {

/// The element at an offset from array.bytes(). A float has the fewest digits that read back as the same
/// value.
std::string element_text(const NDArray& array, int64_t offset);

}  // namespace tadpole::io
