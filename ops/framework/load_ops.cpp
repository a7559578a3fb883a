#include "ops/framework/load_ops.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <unwind.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "ops/framework/execution.h"
#include "ops/framework/registry.h"
#include "runtime/lazy.h"

namespace tadpole {
namespace {

struct Loader {
  std::recursive_mutex mutex;  ///< A library may load another as it starts.

  /// A library declares its ops only once, so its fault is kept for the next attempt.
  std::map<void*, Error> refused;
};

Loader& loader() {
  static std::atomic<Loader*> instance;
  return *lazily(instance, [] { return new Loader; });
}

// A forked child would otherwise wait for a thread that it does not have.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&loader().mutex); });

/// dlopen maps a library without looking at its length, and crashes on what is missing.
void require_whole(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  ElfW(Ehdr) header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG "\2", SELFMAG + 1) != 0) return;  // dlopen says what is wrong
  const auto end_of_sections = header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize;
  if (!file || std::filesystem::file_size(path) < end_of_sections) fail(ErrorCode::kFile, "it is cut short");
}

// The JAR and the portable wheel have a C++ runtime of their own. An unwinder fills a table when it first
// runs, and aborts if the other's exception comes before that. The host's may end any thread, so ours starts
// now.
[[maybe_unused]] const auto kUnwinderStarted =
    _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);

/// A user's library has the host's unwinder, which glibc uses too.
void start_host_unwinder() {
  void* frame = nullptr;
  backtrace(&frame, 1);
}

}  // namespace

void detail::load_ops_with_flags(const std::string& path, int flags) {
  if (path.empty() || path.find('\0') != std::string::npos)
    fail(ErrorCode::kFile, "the path is empty or holds a null character");
  // dlopen would search the system's directories for a bare name.
  const std::string file = std::filesystem::absolute(path);
  const std::lock_guard lock(loader().mutex);
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (library != nullptr) {
    if (const auto found = loader().refused.find(library); found != loader().refused.end())
      throw found->second;
    return;
  }
  require_whole(file);
  start_host_unwinder();
  try {
    const size_t count = detail::register_all_or_none([&] {
      library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | flags);
      if (library == nullptr)
        fail(ErrorCode::kFile, detail::printable(dlerror()));  // NOLINT(concurrency-mt-unsafe)
    });
    if (count == 0) {
      fail(ErrorCode::kInvalidArgument,
           "it declares no op, or it is linked to another copy of Tadpole than this one");
    }
  } catch (const Error& error) {
    if (library != nullptr) loader().refused.emplace(library, error);
    throw;
  }
}

void load_ops(const std::string& path) {
  try {
    detail::load_ops_with_flags(path, 0);
  } catch (...) {
    detail::rethrow_prefixed(detail::join_text("cannot load ops from '", detail::printable(path), "'"));
  }
}

}  // namespace tadpole
