#include "tadpole/io.h"

#include "bindings/c/buffers.h"
#include "bindings/c/errors.h"
#include "bindings/c/tensors.h"

using namespace tadpole;         // NOLINT(google-build-using-namespace)
using namespace tadpole::c_api;  // NOLINT(google-build-using-namespace)

tp_error* tp_load_npy(const char* path, tp_result** result) {
  return give_result(result, [&] { return load_npy(non_null(path, "path")); });
}

tp_error* tp_load_npz(const char* path, const char* name, tp_result** result) {
  return give_result(result, [&] { return load_npz(non_null(path, "path"), non_null(name, "name")); });
}

tp_error* tp_load_safetensors(const char* path, const char* name, tp_result** result) {
  return give_result(result,
                     [&] { return load_safetensors(non_null(path, "path"), non_null(name, "name")); });
}

tp_error* tp_save_npy(const char* path, const DLTensor* tensor) {
  return guarded([&] { save_npy(non_null(path, "path"), from_dlpack(*non_null(tensor, "tensor"))); });
}

tp_error* tp_to_string(const DLTensor* tensor, char** text) {
  if (text != nullptr) *text = nullptr;
  return guarded([&] {
    non_null(text, "text");
    *text = buffer_of(to_string(from_dlpack(*non_null(tensor, "tensor"))));
  });
}
