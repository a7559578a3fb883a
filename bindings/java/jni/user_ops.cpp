// A library registers its ops once, with the Tadpole that it names. Each class loader has a Tadpole of its
// own, so it loads a copy of the library from memory, which names that one.
#include "user_ops.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <system_error>

#include "bindings/c/errors.h"
#include "ops/framework/execution.h"
#include "ops/framework/load_ops.h"

namespace tadpole::jni {
namespace {

int open_this_library() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&load_ops_into_this_copy), &self) == 0) return -1;
  return open(self.dli_fname, O_RDONLY | O_CLOEXEC);
}

// The loader deletes the file as soon as it is loaded. The dynamic linker knows it again by its inode.
const int kThisLibrary = open_this_library();

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string copy_naming_this_library(const std::string& path) {
  std::ifstream file;
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) file.open(path, std::ios::binary);
  if (!file.is_open()) fail(ErrorCode::kFile, "it is not a file that can be read");
  const std::string soname = '\0' + std::string(TADPOLE_SONAME) + '\0';
  // This fits in the soname's place, which a path in /proc does not.
  std::string this_library = '\0' + ("/dev/fd/" + std::to_string(kThisLibrary));
  if (kThisLibrary < 0 || this_library.size() >= soname.size())
    fail(ErrorCode::kUnsupported, "the JAR's own library cannot be opened");
  this_library.resize(soname.size());
  return replaced({std::istreambuf_iterator<char>(file), {}}, soname, this_library);
}

/// A path to a file with these bytes, and always the same one, so that loading it again changes nothing.
std::string file_holding(const std::string& bytes) {
  static std::mutex mutex;
  static auto& files = *new std::map<std::string, std::string>;
  const std::lock_guard lock(mutex);
  if (const auto found = files.find(bytes); found != files.end()) return found->second;
  // It is never closed, because the dynamic linker would take a later file of that number for this one.
  const int file = memfd_create("tadpole-ops", MFD_CLOEXEC);
  if (file < 0 || write(file, bytes.data(), bytes.size()) != std::ssize(bytes)) {
    const std::string cause = std::generic_category().message(errno);
    if (file >= 0) close(file);
    fail(ErrorCode::kFile, "no copy of it can be made: ", cause);
  }
  return files[bytes] = "/proc/self/fd/" + std::to_string(file);
}

void load(const std::string& path) {
  const std::string copy = file_holding(copy_naming_this_library(path));
  // A Tadpole in the global scope would take the ops. Deep binding is kept for that case, because it also
  // passes over a preloaded malloc.
  const bool host_has_tadpole = dlsym(dlopen(nullptr, RTLD_LAZY), "tp_load_ops") != nullptr;
  try {
    detail::load_ops_with_flags(copy, host_has_tadpole ? RTLD_DEEPBIND : 0);
  } catch (const Error& error) {
    fail(error.code(), replaced(error.what(), copy, detail::printable(path)));
  }
}

}  // namespace

tp_error* load_ops_into_this_copy(const char* path) {
  return c_api::guarded([&] {
    try {
      load(path);
    } catch (...) {
      detail::rethrow_prefixed(detail::join_text("cannot load ops from '", detail::printable(path), "'"));
    }
  });
}

}  // namespace tadpole::jni
