// Points Tadpole at the OpenBLAS that the JAR carries.
#include <dlfcn.h>
#include <fcntl.h>

#include <string>

#include "blas/openblas.h"

namespace tadpole::blas {
namespace {

std::string open_beside_this_library() {
  Dl_info self{};
  std::string path = dladdr(reinterpret_cast<void*>(&openblas_file), &self) != 0 ? self.dli_fname : "";
  path.replace(path.rfind('/') + 1, std::string::npos, "libtadpole_blas.so");
  const int file = path.starts_with('/') ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
  return file >= 0 ? "/proc/self/fd/" + std::to_string(file) : "libopenblas.so.0";
}

// The loader deletes the files as soon as this library is loaded, and the first product may come much later.
const std::string& carried_file = *new std::string(open_beside_this_library());

}  // namespace

const char* openblas_file() {
  return carried_file.c_str();
}

}  // namespace tadpole::blas
