#include "graph/array_files.h"

#include "io/formats.h"
#include "tadpole/io.h"

namespace tadpole::graph {
namespace {

/// Reading a pipe, a device or a file of no stated size, as in /proc, could wait for ever.
std::filesystem::path regular_file(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::canonical(path, error);
  if (error) fail(ErrorCode::kFile, path.string(), ": cannot open: ", error.message());
  if (!std::filesystem::is_regular_file(resolved, error))
    fail(ErrorCode::kFile, path.string(), ": it is not a regular file");
  if (std::filesystem::file_size(resolved, error) == 0)
    fail(ErrorCode::kFile, path.string(), ": the file is empty");
  return resolved;
}

}  // namespace

NDArray ArrayFiles::load(std::string_view reference) {
  constexpr std::string_view kSafetensors = ".safetensors";
  if (reference.find('\0') != std::string_view::npos)
    fail(ErrorCode::kFile, "the path holds a null character");
  const size_t suffix = reference.find(".safetensors:");
  const std::string_view file =
      reference.substr(0, suffix == std::string_view::npos ? suffix : suffix + kSafetensors.size());
  const std::string name(reference.substr(std::min(file.size() + 1, reference.size())));
  const std::filesystem::path path = directory_ / file;

  std::pair key(regular_file(path), name);
  if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
  const NDArray array = file.ends_with(kSafetensors) ? load_safetensors(path, name) : load_npy(path);
  return loaded_.emplace(std::move(key), array.contiguous()).first->second;
}

}  // namespace tadpole::graph
