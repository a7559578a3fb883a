#include <dlfcn.h>
#include <pthread.h>

#include <filesystem>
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

void load(const std::string& path) {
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
  try {
    const size_t count = detail::register_all_or_none([&] {
      library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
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

}  // namespace

void load_ops(const std::string& path) {
  try {
    load(path);
  } catch (...) {
    detail::rethrow_prefixed(detail::join_text("cannot load ops from '", detail::printable(path), "'"));
  }
}

}  // namespace tadpole
