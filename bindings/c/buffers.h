// Bytes and text that the caller releases with tp_buffer_free.
#pragma once

#include <cstddef>
#include <string>

namespace tadpole::c_api {

void* buffer_of(const void* bytes, size_t size);

inline char* buffer_of(const std::string& text) {
  return static_cast<char*>(buffer_of(text.c_str(), text.size() + 1));
}

}  // namespace tadpole::c_api
