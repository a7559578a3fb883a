#pragma once

#include <elf.h>

#include <cstddef>
#include <functional>
#include <string>

namespace tadpole::jni {

/// The bytes of a 64-bit ELF shared library. Whatever is wrong with them is thrown as a tadpole::Error.
class SharedLibrary {
 public:
  /// Gives a name that is no longer than the one that it takes.
  using Rename = std::function<std::string(const std::string&)>;

  explicit SharedLibrary(std::string bytes);

  /// Renames the libraries that it needs and its dynamic symbols, in place.
  void rename(const Rename& library, const Rename& symbol);

  const std::string& bytes() const { return bytes_; }

 private:
  template <typename T>
  T read(size_t offset) const;
  Elf64_Shdr section(size_t index) const;
  std::string text(size_t offset) const;

  std::string bytes_;
};

}  // namespace tadpole::jni
