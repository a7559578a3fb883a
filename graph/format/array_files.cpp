#include "graph/format/array_files.h"

#include <algorithm>

#include "io/load.h"

namespace tadpole::graph {
namespace {

/// Reading a pipe, a device or a file of no stated size, as in /proc, could wait for ever.
std::filesystem::path regular_file(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::canonical(path, error);
  if (error) fail(ErrorCode::kFile, "cannot open: ", error.message());
  if (!std::filesystem::is_regular_file(resolved, error)) fail(ErrorCode::kFile, "it is not a regular file");
  if (std::filesystem::file_size(resolved, error) == 0) fail(ErrorCode::kFile, "the file is empty");
  return resolved;
}

}  // namespace

NDArray ArrayFiles::load(std::string_view reference) {
  constexpr std::string_view kSafetensors = ".safetensors";
  if (std::ranges::any_of(reference, [](char letter) { return static_cast<unsigned char>(letter) < ' '; })) {
    fail(ErrorCode::kFile, "the path '", io::printable(reference), "' holds a control character");
  }
  const size_t suffix = reference.find(".safetensors:");
  const std::string_view file =
      reference.substr(0, suffix == std::string_view::npos ? suffix : suffix + kSafetensors.size());
  const std::string name(reference.substr(std::min(file.size() + 1, reference.size())));
  const std::filesystem::path relative(file);
  if (relative.is_absolute() || std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    fail(ErrorCode::kFile, "the path '", io::printable(file),
         "' leaves the graph's directory; expected a relative path without '..'");
  }
  const std::filesystem::path path = directory_ / relative;

  return io::naming_file(path, [&] {
    std::pair key(regular_file(path), name);
    if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;
    const NDArray array = read(key.first, file.ends_with(kSafetensors) ? &name : nullptr);
    return loaded_.emplace(std::move(key), array.contiguous()).first->second;
  });
}

NDArray ArrayFiles::read(const std::filesystem::path& file, const std::string* tensor_name) {
  if (tensor_name == nullptr) return io::parse_npy(io::file_bytes(file, io::check_npy_start));
  if (!opened_.contains(file)) opened_.emplace(file, io::file_bytes(file, io::check_safetensors_start));
  return opened_.at(file).tensor(*tensor_name);
}

}  // namespace tadpole::graph
