#include "blas/openblas.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>

#include "runtime/lazy.h"
#include "tadpole/error.h"

namespace tadpole::blas {
namespace {

// CBLAS's constants and functions are declared here, so that building needs nothing of OpenBLAS.
constexpr int kRowMajor = 101;
constexpr int kAsStored = 111;
constexpr int kTransposed = 112;

template <typename T>
struct Routines {
  void (*gemm)(int order, int form_a, int form_b, int m, int n, int k, T alpha, const T* a, int lda,
               const T* b, int ldb, T beta, T* c, int ldc);
  void (*gemv)(int order, int form_a, int m, int n, T alpha, const T* a, int lda, const T* x, int incx,
               T beta, T* y, int incy);
  T (*dot)(int n, const T* x, int incx, const T* y, int incy);
};

struct Library {
  Routines<float> floats;
  Routines<double> doubles;
  void* (*take_buffer)(int);
  void (*return_buffer)(void*);
  int max_callers;
};

constexpr int kMaxCallers = 128;
constexpr size_t kBufferBytes = size_t{129} << 20;  // the address space that OpenBLAS maps for each caller

/// OpenBLAS picks kernels by CPU model, and takes SSE3 ones for a model newer than itself.
const char* kernels_for_this_cpu() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    return "SkylakeX";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
  }
#endif
  return nullptr;
}

/// All that the copy sees of the environment. It is never freed, as the copy is never unloaded.
char** private_environment() {
  constexpr size_t kMaxSettings = 4;
  using Settings = std::array<std::string, kMaxSettings>;
  static std::atomic<Settings*> kept;
  Settings& settings = *lazily(kept, [] { return new Settings; });
  static std::array<char*, kMaxSettings + 1> pointers;
  size_t count = 0;
  const auto set = [&](const char* name, const char* value) {
    if (value == nullptr) return;
    settings[count] = detail::join_text(name, "=", value);
    pointers[count] = settings[count].data();
    pointers[++count] = nullptr;
  };
  // NOLINTBEGIN(concurrency-mt-unsafe)
  const char* chosen_kernels = std::getenv("OPENBLAS_CORETYPE");
  set("OPENBLAS_VERBOSE", std::getenv("OPENBLAS_VERBOSE"));
  // NOLINTEND(concurrency-mt-unsafe)
  set("OPENBLAS_CORETYPE", chosen_kernels != nullptr ? chosen_kernels : kernels_for_this_cpu());
  set("OPENBLAS_NUM_THREADS", "1");
  set("OMP_NUM_THREADS", "1");
  return pointers.data();
}

template <typename Pointer>
Pointer loaded(Pointer pointer) {
  if (pointer != nullptr) return pointer;
  const bool lacks_memory = errno == ENOMEM;  // the loader's own message may blame something else
  const char* cause = dlerror();              // NOLINT(concurrency-mt-unsafe): it is thread-local
  if (lacks_memory) fail(ErrorCode::kOutOfMemory, "out of memory: cannot load OpenBLAS");
  const std::string_view why = cause != nullptr ? cause : openblas_file();
  fail(ErrorCode::kUnsupported, "cannot load OpenBLAS: ", why,
       why.ends_with("No such file or directory") ? " (on Debian, it is in libopenblas0-pthread)" : "");
}

template <typename Pointer>
Pointer symbol(void* handle, const char* name) {
  return reinterpret_cast<Pointer>(loaded(dlsym(handle, name)));
}

/// Past its table of buffers OpenBLAS prints a warning and may crash. A serial build has no locks at all.
int max_callers_of(void* handle) {
  if (symbol<int (*)()>(handle, "openblas_get_parallel")() == 0) return 1;
  // An older C library in a second namespace may take the process for single-threaded, and skip its locks.
  if (strverscmp(gnu_get_libc_version(), "2.36") < 0) return 1;
  constexpr int64_t kMinTable = 50;
  constexpr std::string_view kKey = "MAX_THREADS=";
  const char* found = std::strstr(symbol<const char* (*)()>(handle, "openblas_get_config")(), kKey.data());
  const int64_t threads = found != nullptr ? std::strtoll(found + kKey.size(), nullptr, 10) : 0;
  const int64_t table = std::clamp<int64_t>(2 * threads, kMinTable, kMaxCallers);
  return static_cast<int>(std::clamp<int64_t>(std::thread::hardware_concurrency(), 1, table));
}

/// OpenBLAS has one thread count for the whole process, and starts its threads as it loads unless the
/// environment says otherwise. A linker namespace of its own, with its own C library, gives Tadpole a copy
/// and an environment that the host does not share.
Library load_library() {
  // Kept across failures: a process has few namespaces to give.
  static std::atomic<void*> kept;
  errno = 0;
  void* c_library = lazily(kept, [] { return loaded(dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW)); });
  Lmid_t space = 0;
  if (dlinfo(c_library, RTLD_DI_LMID, &space) != 0) loaded<void*>(nullptr);
  *symbol<char***>(c_library, "environ") = private_environment();
  void* handle = loaded(dlmopen(space, openblas_file(), RTLD_NOW));

  Library library{};
  const auto bind = [&]<typename Pointer>(Pointer& function, const char* name) {
    function = symbol<Pointer>(handle, name);
  };
  bind(library.floats.gemm, "cblas_sgemm");
  bind(library.floats.gemv, "cblas_sgemv");
  bind(library.floats.dot, "cblas_sdot");
  bind(library.doubles.dot, "cblas_ddot");
  bind(library.doubles.gemm, "cblas_dgemm");
  bind(library.doubles.gemv, "cblas_dgemv");
  // Builds that hide these two map their buffers when they first need them.
  library.take_buffer = reinterpret_cast<void* (*)(int)>(dlsym(handle, "blas_memory_alloc"));
  library.return_buffer = reinterpret_cast<void (*)(void*)>(dlsym(handle, "blas_memory_free"));
  library.max_callers = max_callers_of(handle);
  return library;
}

bool can_map(size_t bytes) {
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/// Lets as many threads into OpenBLAS as it has buffers for. It must never map one by itself in a call,
/// because it retries for ever, or exits, when that fails.
class Admission {
 public:
  void prepare() {
    if (ready_) return;
    const std::lock_guard lock(door_);
    // An OpenMP build maps a buffer as it loads.
    if (library_.max_callers == 0 && can_map(2 * kBufferBytes)) library_ = load_library();
    if (library_.max_callers == 0 || (buffers_ == 0 && !add_buffer())) {
      fail(ErrorCode::kOutOfMemory, "out of memory: cannot map ", 2 * kBufferBytes, " bytes for OpenBLAS");
    }
    ready_ = true;
  }

  const Library& enter() {
    const std::lock_guard lock(door_);
    if (inside_ == buffers_ && buffers_ < library_.max_callers && !add_buffer()) {
      library_.max_callers = buffers_;
    }
    wait_for_fewer_than(buffers_);
    ++inside_;
    return library_;
  }

  void leave() {
    --inside_;
    inside_.notify_one();
  }

  /// A child must not inherit a lock or a buffer that another thread holds inside OpenBLAS.
  void before_fork() {
    door_.lock();
    wait_for_fewer_than(1);
  }

  void after_fork() { door_.unlock(); }

 private:
  void wait_for_fewer_than(int callers) {
    for (int now = inside_; now >= callers; now = inside_) inside_.wait(now);
  }

  /// OpenBLAS keeps every buffer that it has mapped, and maps another only when all are taken.
  bool add_buffer() {
    wait_for_fewer_than(1);
    if (!can_map(kBufferBytes)) return false;
    ++buffers_;
    if (library_.take_buffer != nullptr && library_.return_buffer != nullptr) {
      std::array<void*, kMaxCallers> taken{};
      std::generate_n(taken.begin(), buffers_, [&] { return library_.take_buffer(0); });
      std::for_each_n(taken.begin(), buffers_, library_.return_buffer);
    }
    return true;
  }

  std::mutex door_;
  std::atomic<bool> ready_{false};
  std::atomic<int> inside_{0};
  int buffers_ = 0;
  Library library_{};
};

constinit Admission admission;

[[maybe_unused]] const int kForkHandlers = pthread_atfork(
    [] { admission.before_fork(); }, [] { admission.after_fork(); }, [] { admission.after_fork(); });

int narrow(int64_t value) {
  return static_cast<int>(value);
}

/// gemm would pack the whole matrix to use each element once.
template <typename T>
void multiply_by_vector(const Routines<T>& routines, const BlasProduct& product) {
  const bool one_row = product.rows == 1;
  const BlasMatrix& matrix = one_row ? product.b : product.a;
  const BlasMatrix& vector = one_row ? product.a : product.b;
  const int64_t length = one_row ? product.cols : product.rows;
  const int64_t out_step = one_row ? 1 : product.out.pitch;
  T* out = reinterpret_cast<T*>(product.out.data);
  const auto step_of = [](const BlasMatrix& line) { return narrow(line.by_columns ? line.pitch : 1); };
  if (length == 1) {
    const T sum = routines.dot(narrow(product.depth), reinterpret_cast<T*>(matrix.data), step_of(matrix),
                               reinterpret_cast<T*>(vector.data), step_of(vector));
    *out = (product.adds_to_out ? *out : 0) + sum;
    return;
  }
  if (!product.adds_to_out) {
    // Some releases apply a beta of 0 by multiplying, which keeps a NaN.
    for (int64_t i = 0; i < length; ++i) out[i * out_step] = 0;
  }
  routines.gemv(kRowMajor, matrix.by_columns ? kTransposed : kAsStored,
                narrow(matrix.by_columns ? product.depth : length),
                narrow(matrix.by_columns ? length : product.depth), 1, reinterpret_cast<T*>(matrix.data),
                narrow(matrix.pitch), reinterpret_cast<T*>(vector.data), step_of(vector), 1, out,
                narrow(out_step));
}

template <typename T>
void multiply(const Routines<T>& routines, const BlasProduct& product) {
  if (product.rows == 1 || product.cols == 1) return multiply_by_vector(routines, product);
  routines.gemm(kRowMajor, product.a.by_columns ? kTransposed : kAsStored,
                product.b.by_columns ? kAsStored : kTransposed, narrow(product.rows), narrow(product.cols),
                narrow(product.depth), 1, reinterpret_cast<T*>(product.a.data), narrow(product.a.pitch),
                reinterpret_cast<T*>(product.b.data), narrow(product.b.pitch), product.adds_to_out ? 1 : 0,
                reinterpret_cast<T*>(product.out.data), narrow(product.out.pitch));
}

}  // namespace

[[gnu::weak]] const char* openblas_file() {
  return "libopenblas.so.0";
}

void require_openblas() {
  admission.prepare();
}

void run_openblas(const BlasProduct& product) {
  const Library& library = admission.enter();
  if (product.type == DataType::kFloat64) {
    multiply(library.doubles, product);
  } else {
    multiply(library.floats, product);
  }
  admission.leave();
}

}  // namespace tadpole::blas
