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

/// Parses the file's bytes, and adds its name to any error.
template <typename Parse>
auto load(const std::string& path, CheckStart check_start, Parse parse) {
  try {
    return parse(file_bytes(path, check_start));
  } catch (const Error& error) {
    fail(error.code(), path.c_str(), ": ", error.what());
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, path, ": not enough memory to read it");
  }
}

}  // namespace tadpole::io
