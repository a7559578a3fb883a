// From a path to a file's bytes, for the parsers.
#pragma once

#include <filesystem>
#include <new>
#include <string>
#include <string_view>

#include "array/type_error.h"
#include "io/formats.h"

namespace tadpole::io {

/// Sees what a stream has given so far, whenever that has doubled, and may refuse the rest.
using CheckStart = void (*)(std::string_view);

/// Mapped, if it is a regular file.
Bytes file_bytes(const std::string& path, CheckStart check_start);

/// Where the files that this one names are sought. For a link, that is where the link lies. A pipe lies in no
/// directory, so it gets the current one.
std::string directory_of(const std::string& path);

/// The path of a file that a graph or an index names. Fails if it is absolute or has "..".
std::filesystem::path path_within(const std::filesystem::path& directory, std::string_view file,
                                  std::string_view owner);

/// The path with its links resolved. Fails for a pipe, a device or a file of no stated size, as in /proc,
/// since reading one could wait for ever.
std::filesystem::path regular_file(const std::filesystem::path& path);

/// Adds the file's name to any error.
template <typename Read>
auto naming_file(const std::string& path, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    fail_like(error, printable(path), ": ", error.what());
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::kOutOfMemory, printable(path), ": not enough memory to read it");
  }
}

template <typename Parse>
auto load(const std::string& path, CheckStart check_start, Parse parse) {
  return naming_file(path, [&] { return parse(file_bytes(path, check_start)); });
}

}  // namespace tadpole::io
