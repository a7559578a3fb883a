// Turns exceptions into tp_error, so that none crosses the C API.
#pragma once

#include "tadpole/error.h"
#include "tadpole/tadpole.h"

namespace tadpole::c_api {

/// The exception being handled. Never null, even when memory has run out.
tp_error* current_error();

template <typename Work>
tp_error* guarded(Work&& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

template <typename T>
T* non_null(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorCode::kInvalidArgument, name, " is null");
  return pointer;
}

}  // namespace tadpole::c_api
