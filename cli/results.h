// Where a run's results go: to .npy files, or else to text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tadpole/ndarray.h"

namespace tadpole::cli {

/// Refuses a name that belongs to another of the formats that Tadpole knows: it is probably an input's.
void require_name_for(std::string_view format, const std::string& path);

/// `owner` is the op or graph that has `count` outputs.
void check_output_paths(const std::string& owner, size_t count, const std::vector<std::string>& paths);

/// Saves the results, from any device. With no paths, it returns them as text instead.
std::string deliver(const std::vector<NDArray>& results, const std::vector<std::string>& names,
                    const std::vector<std::string>& paths);

}  // namespace tadpole::cli
