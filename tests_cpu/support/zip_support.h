#pragma once

#include <zlib.h>

#include <cstdint>
#include <string>

namespace tadpole {

/// A zip archive of one member. A deflated one is a single uncompressed block, so it must be under 64 KiB.
inline std::string zip_of(const std::string& name, const std::string& content, bool deflated) {
  const auto field = [](uint64_t value, size_t width) {
    return std::string(reinterpret_cast<const char*>(&value), width);
  };
  const std::string data =
      deflated ? "\1" + field(content.size(), 2) + field(~content.size(), 2) + content : content;
  const uint64_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
  const std::string common = field(20, 4) + field(deflated ? 8 : 0, 6) + field(crc, 4) +
                             field(data.size(), 4) + field(content.size(), 4) + field(name.size(), 4);
  const std::string member = "PK\3\4" + common + name + data;
  const std::string directory = "PK\1\2" + field(20, 2) + common + std::string(14, '\0') + name;
  return member + directory + "PK\5\6" + field(0, 4) + field(1, 2) + field(1, 2) +
         field(directory.size(), 4) + field(member.size(), 4) + field(0, 2);
}

}  // namespace tadpole
