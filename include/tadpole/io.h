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

/// One array of a NumPy .npz archive, stored or compressed. The name may have or lack ".npy", and an empty
/// one stands for the only array. A stored array may be mapped as by load_npy. In a selective build this
/// fails with ErrorCode::kUnsupported.
TADPOLE_API NDArray load_npz(const std::string& path, std::string_view name = {});

/// One tensor of a safetensors file, or of the shards that a model.safetensors.index.json names, mapped as by
/// load_npy. The error for an unknown name lists the nearest.
TADPOLE_API NDArray load_safetensors(const std::string& path, std::string_view name);

/// Replaces the file in one step, or fails and leaves it as it was. Symbolic links are followed; devices and
/// pipes are written to, not replaced.
TADPOLE_API void save_npy(const std::string& path, const NDArray& array);

/// Saves each array to its path: all of them, or none.
TADPOLE_API void save_npy(const std::vector<std::pair<std::string, NDArray>>& files);

/// The type and shape, then at most 1,000 elements, each with the fewest digits that identify it.
TADPOLE_API std::string to_string(const NDArray& array);

namespace detail {

/// Whichever of the three loaders suits the file's contents, for the command line, which may be given a pipe.
TADPOLE_API NDArray load_array(const std::string& path, std::string_view name);

}  // namespace detail
}  // namespace tadpole
