#include "results.h"

#include <algorithm>
#include <array>

#include "tadpole/io.h"

namespace tadpole::cli {

void require_name_for(std::string_view format, const std::string& path) {
  const auto is_other = [&](std::string_view known) { return known != format && path.ends_with(known); };
  if (std::ranges::any_of(std::array{".json", ".npy", ".npz", ".safetensors", ".tpg"}, is_other) ||
      path.find(".safetensors:") != std::string::npos || path.find(".npz:") != std::string::npos) {
    fail(ErrorCode::kInvalidArgument, detail::printable(path), ": -o writes only ", format,
         " files here, not what that name says");
  }
}

void check_output_paths(const std::string& owner, size_t count, const std::vector<std::string>& paths) {
  if (!paths.empty() && paths.size() != count) {
    fail(ErrorCode::kInvalidArgument, detail::printable(owner), ": has ", count, " output(s), but got ",
         paths.size(), " -o; give one for each", paths.size() < count ? " (-o /dev/null drops one)" : "");
  }
  for (const std::string& path : paths) require_name_for(".npy", path);
}

std::string deliver(const std::vector<NDArray>& results, const std::vector<std::string>& names,
                    const std::vector<std::string>& paths) {
  std::string text;
  std::vector<std::pair<std::string, NDArray>> files;
  for (size_t i = 0; i < results.size(); ++i) {
    const NDArray result = results[i].to(Device{});
    if (paths.empty()) {
      if (results.size() > 1) text += detail::printable(names[i]) + ": ";
      text += to_string(result) + "\n";
    } else {
      files.emplace_back(paths[i] == "-" ? "/dev/stdout" : paths[i], result);
    }
  }
  save_npy(files);
  return text;
}

}  // namespace tadpole::cli
