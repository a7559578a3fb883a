#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <optional>
#include <tuple>

namespace tadpole::io {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;
constexpr const char* kOwnDescriptors = "/proc/self/fd/";

/// The N of /dev/fd/N, for a path whose directory has no links left in it.
std::optional<int> descriptor_number(const fs::path& path) {
  std::error_code error;
  const fs::path descriptors = fs::canonical(kOwnDescriptors, error);
  if (error == std::errc::not_enough_memory) throw std::bad_alloc();
  if (path.parent_path() != descriptors) return std::nullopt;
  const std::string name = path.filename();
  int number = 0;
  const auto parsed = std::from_chars(name.data(), name.data() + name.size(), number);
  return parsed.ec == std::errc() && *parsed.ptr == '\0' ? std::optional(number) : std::nullopt;
}

/// Where the path leads, whether or not a file is there yet. It stops at an open descriptor, because
/// replacing the file behind that would cut it off from the others who write to it.
fs::path follow_links(fs::path path, std::error_code& error) {
  constexpr int kMaxLinks = 40;
  for (int links = 0; links < kMaxLinks; ++links) {
    path = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error) / path.filename();
    if (error || descriptor_number(path)) return path;
    std::error_code not_a_link;
    const fs::path destination = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / destination;
  }
  error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  return path;
}

bool exchange_files(const fs::path& a, const fs::path& b) {
  return renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_.find('\0') != std::string::npos) {
    fail(ErrorCode::kFile, "an output's path is empty or holds a null character");
  }
  std::error_code error;
  const fs::path target = follow_links(path_, error);
  errno = error.value();
  if (error) fail_to("create");

  struct stat existing {};
  const bool exists = stat(target.c_str(), &existing) == 0;
  if (!exists && errno != ENOENT) fail_to("create");
  if (const auto number = descriptor_number(target)) {
    file_.reset(fcntl(*number, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(existing.st_mode)) {
    file_.reset(open(target.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else {
    // Renaming needs no leave from the file itself, but a read-only file is meant to stay.
    if (exists && faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) != 0) fail_to("write");
    target_ = target;
    open_temporary();
    if (exists) {
      // Not every user or file system may set these, and the data matters more.
      std::ignore = fchown(file_.get(), existing.st_uid, existing.st_gid);
      std::ignore = fchmod(file_.get(), existing.st_mode & ACCESSPERMS);
    }
  }
  if (!file_.is_open()) fail_to("write");
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

/// Tries names beside the target until `create` succeeds with one.
template <typename Create>
void OutputFile::name_temporary(Create create) {
  static std::atomic<uint64_t> serial = 0;
  do {
    fs::path name = target_.parent_path() / detail::join_text(".tadpole-", getpid(), "-", serial++, ".tmp");
    if (create(name.c_str())) {
      temporary_ = std::move(name);
      return;
    }
  } while (errno == EEXIST);
  fail_to("create");
}

void OutputFile::open_temporary() {
  // A file without a name vanishes even if the process is killed. Naming it later takes /proc.
  if (access(kOwnDescriptors, X_OK) == 0) {
    file_.reset(open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode));
  }
  if (file_.is_open()) return;
  name_temporary([&](const char* name) {
    file_.reset(open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode));
    return file_.is_open();
  });
}

bool OutputFile::collides_with(const OutputFile& other) const {
  if (is_stream() == other.is_stream()) return !is_stream() && target_ == other.target_;
  // A descriptor that the caller had closed, such as /dev/stdout, may now be another output's temporary file.
  struct stat mine {};
  struct stat theirs {};
  return fstat(file_.get(), &mine) == 0 && fstat(other.file_.get(), &theirs) == 0 &&
         mine.st_dev == theirs.st_dev && mine.st_ino == theirs.st_ino;
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_to("write");
    bytes = bytes.subspan(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
}

void OutputFile::flush() {
  if (!is_stream() && fdatasync(file_.get()) != 0 && errno != EINVAL) fail_to("write");
}

void OutputFile::commit() {
  if (is_stream()) return;
  if (temporary_.empty()) {
    const std::string unnamed = kOwnDescriptors + std::to_string(file_.get());
    name_temporary([&](const char* name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  // An exchange keeps the old file under the temporary name, for roll_back().
  const bool exists = access(target_.c_str(), F_OK) == 0;
  if (exists && exchange_files(temporary_, target_)) {
    undo_ = Undo::kExchange;
    return;
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("replace");
  temporary_.clear();
  undo_ = exists ? Undo::kNothing : Undo::kRemove;
}

void OutputFile::roll_back() noexcept {
  if (undo_ == Undo::kRemove) unlink(target_.c_str());
  if (undo_ == Undo::kExchange) exchange_files(temporary_, target_);
  undo_ = Undo::kNothing;
}

void OutputFile::fail_to(std::string_view action) const {
  const int cause = errno;
  const std::string path = detail::printable(path_);
  errno = cause;
  fail_with_errno(path, ": cannot ", action);
}

}  // namespace tadpole::io
