#include "bindings/c/buffers.h"

#include <cstdlib>
#include <cstring>
#include <new>

#include "tadpole/tadpole.h"

void* tadpole::c_api::buffer_of(const void* bytes, size_t size) {
  void* buffer = std::malloc(size);
  if (buffer == nullptr) throw std::bad_alloc();
  return std::memcpy(buffer, bytes, size);
}

void tp_buffer_free(void* buffer) {
  std::free(buffer);
}
