#include "io/load.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <optional>

#include "io/descriptor.h"
#include "runtime/tally.h"

namespace tadpole {
namespace {

struct Unmap {
  void operator()(void* address) const { munmap(address, size); }

  size_t size;
  Tally bytes{Tallied::kMappedBytes, size};
  Tally mapping{Tallied::kMappings, 1};
};

struct StreamBuffer {
  std::vector<std::byte> bytes;
  Tally tally{Tallied::kOtherHostBytes, 0};
};

std::optional<io::Bytes> map_file(const io::Descriptor& file, size_t size) {
  // Private and writable, so that the array can be an op's output. Without NORESERVE the kernel would refuse
  // a file larger than memory.
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
  if (address == MAP_FAILED && errno == ENODEV) return std::nullopt;  // a file system that cannot map
  if (address == MAP_FAILED) io::fail_with_errno("cannot map ", size, " bytes");
  return io::Bytes{{static_cast<std::byte*>(address), size}, std::shared_ptr<void>(address, Unmap{size})};
}

io::Bytes read_stream(const io::Descriptor& file, io::CheckStart check_start) {
  constexpr size_t kChunkSize = size_t{1} << 16;
  const auto owner = std::make_shared<StreamBuffer>();
  std::vector<std::byte>* buffer = &owner->bytes;
  size_t size = 0;
  while (true) {
    if (size == buffer->size()) {
      if (std::has_single_bit(size)) check_start(io::Bytes{*buffer, nullptr}.text());
      buffer->resize(size + kChunkSize);
      owner->tally.add(kChunkSize);
    }
    const ssize_t count = read(file.get(), buffer->data() + size, buffer->size() - size);
    if (count == 0) return {{buffer->data(), size}, owner};
    if (count < 0 && errno != EINTR) io::fail_with_errno("cannot read");
    size += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
}

}  // namespace

io::Bytes io::file_bytes(const std::string& path, CheckStart check_start) {
  if (path.find('\0') != std::string::npos) fail(ErrorCode::kFile, "the path holds a null character");
  const io::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat status {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) io::fail_with_errno("cannot open");
  if (S_ISDIR(status.st_mode)) fail(ErrorCode::kFile, "it is a directory, not a file");
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    if (auto mapped = map_file(file, static_cast<size_t>(status.st_size))) return *mapped;
  }
  return read_stream(file, check_start);
}

std::string io::directory_of(const std::string& path) {
  std::error_code error;
  const bool is_file = path != "/dev/stdin" && std::filesystem::is_regular_file(path, error);
  return is_file ? std::filesystem::path(path).parent_path().string() : "";
}

std::filesystem::path io::path_within(const std::filesystem::path& directory, std::string_view file,
                                      std::string_view owner) {
  if (std::ranges::any_of(file, [](char letter) { return static_cast<unsigned char>(letter) < ' '; })) {
    fail(ErrorCode::kFile, "the path '", printable(file), "' holds a control character");
  }
  if (file.size() > PATH_MAX) fail(ErrorCode::kFile, "the path '", printable(file), "' is too long");
  const std::filesystem::path relative(file);
  if (relative.is_absolute() || std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    fail(ErrorCode::kFile, "the path '", printable(file), "' leaves the ", owner,
         "'s directory; expected a relative path without '..'");
  }
  return directory / relative;
}

std::filesystem::path io::regular_file(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::canonical(path, error);
  if (error) fail(ErrorCode::kFile, "cannot open: ", error.message());
  if (!std::filesystem::is_regular_file(resolved, error)) fail(ErrorCode::kFile, "it is not a regular file");
  if (std::filesystem::file_size(resolved, error) == 0) fail(ErrorCode::kFile, "the file is empty");
  return resolved;
}

}  // namespace tadpole
