// Zip archives in memory, through minizip and zlib. A selective build has neither, and these fail there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats.h"

namespace tadpole::io {

inline constexpr uint64_t kMaxZipMembers = 1'000'000;

/// What the archive's directory says of a member.
struct ZipMember {
  std::string name;
  uint64_t offset;  ///< Where its local header is.
  uint64_t compressed_size;
  uint64_t size;
  uint64_t crc;
  uint64_t method;
  bool encrypted;
};

std::vector<ZipMember> zip_members(std::string_view archive);

/// The member's bytes, checked against its CRC. Those of a stored member are a part of `archive`. Those of a
/// compressed one are taken off `allowance`, and refused unread if they exceed it.
Bytes unzip(const Bytes& archive, const ZipMember& member, uint64_t& allowance);

}  // namespace tadpole::io
