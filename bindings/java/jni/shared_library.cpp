#include "shared_library.h"

#include <cstring>
#include <map>
#include <utility>

#include "tadpole/error.h"

namespace tadpole::jni {
namespace {

[[noreturn]] void fail_damaged() {
  fail(ErrorCode::kFile, "it is cut short, damaged or stripped of its section headers");
}

}  // namespace

SharedLibrary::SharedLibrary(std::string bytes) : bytes_(std::move(bytes)) {
  if (!bytes_.starts_with(ELFMAG "\2\1")) fail(ErrorCode::kFile, "it is not a 64-bit ELF shared library");
}

template <typename T>
T SharedLibrary::read(size_t offset) const {
  if (offset > bytes_.size() || bytes_.size() - offset < sizeof(T)) fail_damaged();
  T value;
  std::memcpy(&value, &bytes_[offset], sizeof value);
  return value;
}

Elf64_Shdr SharedLibrary::section(size_t index) const {
  return read<Elf64_Shdr>(read<Elf64_Ehdr>(0).e_shoff + index * sizeof(Elf64_Shdr));
}

std::string SharedLibrary::text(size_t offset) const {
  const size_t end = bytes_.find('\0', offset);
  if (end == std::string::npos) fail_damaged();
  return bytes_.substr(offset, end - offset);
}

void SharedLibrary::rename(const Rename& library, const Rename& symbol) {
  std::map<size_t, std::string> wanted;
  for (size_t index = 0; index < read<Elf64_Ehdr>(0).e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    const auto plan = [&](size_t name, const Rename& renamed) {
      const size_t offset = section(table.sh_link).sh_offset + name;
      wanted[offset] = renamed(text(offset));
    };
    for (size_t at = 0; table.sh_type == SHT_DYNSYM && at < table.sh_size; at += sizeof(Elf64_Sym))
      plan(read<Elf64_Sym>(table.sh_offset + at).st_name, symbol);
    for (size_t at = 0; table.sh_type == SHT_DYNAMIC && at < table.sh_size; at += sizeof(Elf64_Dyn)) {
      const auto entry = read<Elf64_Dyn>(table.sh_offset + at);
      if (entry.d_tag == DT_NEEDED) plan(entry.d_un.d_val, library);
    }
  }
  if (wanted.empty()) fail_damaged();
  for (const auto& [offset, name] : wanted) std::memcpy(&bytes_[offset], name.c_str(), name.size() + 1);
  for (const auto& [offset, name] : wanted) {
    if (text(offset) != name)
      fail(ErrorCode::kUnsupported, "its symbol ", name, " shares bytes with another name");
  }
}

}  // namespace tadpole::jni
