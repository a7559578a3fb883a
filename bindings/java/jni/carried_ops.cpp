// A user's library names libtadpole.so and the host's C++ runtime. What is loaded is a copy of it in memory,
// renamed as carry_libraries.py renames the JAR's own libraries. It then shares their exceptions and type
// information, and each class loader has a copy that registers with its own Tadpole.
#include "carried_ops.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <system_error>

#include "bindings/c/errors.h"
#include "shared_library.h"

namespace tadpole::jni {
namespace {

int open_this_library() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&load_ops_into_this_copy), &self) == 0) return -1;
  return open(self.dli_fname, O_RDONLY | O_CLOEXEC);
}

// The loader deletes the file as soon as it is loaded. The dynamic linker knows it again by its inode.
const int kThisLibrary = open_this_library();

/// Short enough to stand in the place of "libtadpole.so.0", which a path in /proc is not.
std::string this_library() {
  return "/dev/fd/" + std::to_string(kThisLibrary);
}

/// The soname of the carried copy of a library, or its own if there is none.
std::string carried_soname(const std::string& soname) {
  if (soname.starts_with("libtadpole.so.") && this_library().size() <= soname.size()) return this_library();
  if (!soname.starts_with("lib")) return soname;
  const std::string stem = soname.substr(3, soname.find(".so") - 3) + "-";
  const char* strings = nullptr;
  for (const Elf64_Dyn* entry = _DYNAMIC; entry->d_tag != DT_NULL; ++entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the dynamic linker has made it an address
    if (entry->d_tag == DT_STRTAB) strings = reinterpret_cast<const char*>(entry->d_un.d_ptr);
  }
  for (const Elf64_Dyn* entry = _DYNAMIC; strings != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    const std::string_view carried = strings + entry->d_un.d_val;
    if (carried.starts_with(stem) && carried.size() == soname.size()) return std::string(carried);
  }
  return soname;
}

/// The name that carry_libraries.py gave the symbol, or its own if no carried library defines it.
std::string carried_symbol(void* self, const std::string& name) {
  if (name.size() < 2) return name;
  std::string renamed = name;
  renamed[0] = static_cast<char>(name[0] + 1);
  renamed[1] = static_cast<char>(name[1] - 33);
  return dlsym(self, renamed.c_str()) != nullptr ? renamed : name;
}

std::string renamed_copy(const std::string& path) {
  std::ifstream file;
  if (std::filesystem::is_regular_file(path)) file.open(path, std::ios::binary);
  if (!file.is_open()) fail(ErrorCode::kFile, "it is not a file that can be read");
  SharedLibrary library({std::istreambuf_iterator<char>(file), {}});
  void* self = dlopen(this_library().c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (self == nullptr)
    fail(ErrorCode::kUnsupported, "the JAR's library cannot be opened as ", this_library());
  library.rename(carried_soname, [&](const std::string& name) { return carried_symbol(self, name); });
  return library.bytes();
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

}  // namespace

tp_error* load_ops_into_this_copy(const char* path) {
  // The carried unwinder fills a table when it first runs. It aborts without it, if the first exception that
  // it meets was raised by the host's unwinder, in a library that the user's library needs.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);

  return c_api::guarded([&] {
    std::string copy;
    try {
      copy = file_holding(renamed_copy(path));
    } catch (const Error& error) {
      fail(error.code(), "cannot load ops from '", detail::printable(path), "': ", error.what());
    } catch (const std::filesystem::filesystem_error& error) {
      fail(ErrorCode::kFile, "cannot load ops from '", detail::printable(path),
           "': ", error.code().message());
    }
    const std::unique_ptr<tp_error, void (*)(tp_error*)> error(tp_load_ops(copy.c_str()), tp_error_free);
    if (!error) return;
    std::string message = tp_error_message(error.get());
    for (size_t at = message.rfind(copy); at != std::string::npos;
         at = at > 0 ? message.rfind(copy, at - 1) : std::string::npos)
      message.replace(at, copy.size(), detail::printable(path));
    fail(static_cast<ErrorCode>(tp_error_code(error.get())), message);
  });
}

}  // namespace tadpole::jni
