// Arrays in files and as text. A file that cannot be read or written is an Error with ErrorCode::kFile.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tadpole/export.h"
#include "tadpole/ndarray.h"

namespace tadpole {

/// The array in a NumPy .npy file. Two-byte void elements, which is how ml_dtypes saves bfloat16, are
/// bfloat16. A regular file is mapped, so it must not be truncated or rewritten in place while the array
/// lives. Writing to the array leaves the file as it is.
TADPOLE_API NDArray load_npy(const std::string& path);

/// One tensor of a safetensors file, mapped as by load_npy. The error for an unknown name lists the nearest.
TADPOLE_API NDArray load_safetensors(const std::string& path, std::string_view name);

/// Replaces the file in one step, or fails and leaves it as it was. Symbolic links are followed; devices and
/// pipes are written to, not replaced.
TADPOLE_API void save_npy(const std::string& path, const NDArray& array);

/// Saves each array to its path: all of them, or none.
TADPOLE_API void save_npy(const std::vector<std::pair<std::string, NDArray>>& files);

/// The type and shape, then at most 1,000 elements, each with the fewest digits that identify it.
TADPOLE_API std::string to_string(const NDArray& array);

}  // namespace tadpole
