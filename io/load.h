// From a path to a file's bytes, for the parsers.
#pragma once

#include <new>
#include <string>
#include <string_view>

#include "io/formats.h"

namespace tadpole::io {

/// Sees what a stream has given so far, whenever that has doubled, and may refuse the rest.
using CheckStart = void (*)(std::string_view);

/// Mapped, if it is a regular file.
Bytes file_bytes(const std::string& path, CheckStart check_start);

/// Adds the file's name to any error.
template <typename Read>
auto naming_file(const std::string& path, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.code(), path.c_str(), ": ", error.what());
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, path, ": not enough memory to read it");
  }
}

template <typename Parse>
auto load(const std::string& path, CheckStart check_start, Parse parse) {
  return naming_file(path, [&] { return parse(file_bytes(path, check_start)); });
}

}  // namespace tadpole::io
