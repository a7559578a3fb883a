#include "io/zip.h"

#ifdef TADPOLE_WITHOUT_ZIP

namespace tadpole::io {
namespace {

[[noreturn]] void fail_left_out() {
  fail(ErrorCode::kUnsupported,
       "reading .npz archives was left out of this build; unzip it for its .npy files");
}

}  // namespace

std::vector<ZipMember> zip_members(std::string_view /*archive*/) {
  fail_left_out();
}

Bytes unzip(const Bytes& /*archive*/, const ZipMember& /*member*/, uint64_t& /*allowance*/) {
  fail_left_out();
}

}  // namespace tadpole::io

#else

#include <minizip/unzip.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

namespace tadpole::io {
namespace {

constexpr uint64_t kStored = 0;
constexpr uint64_t kMaxDeflateRatio = 1032;  // a match of 258 bytes in two bits

template <typename... Parts>
[[noreturn]] void fail_damaged(const Parts&... parts) {
  fail(ErrorCode::kFile, "the zip archive is damaged: ", parts...);
}

struct Cursor {
  std::string_view bytes;
  uint64_t position = 0;
};

/// Lets minizip read from memory.
zlib_filefunc64_def functions_for(Cursor& source) {
  zlib_filefunc64_def functions{};
  functions.opaque = &source;
  functions.zopen64_file = [](void* opaque, const void* /*path*/, int /*mode*/) { return opaque; };
  functions.zclose_file = [](void* /*opaque*/, void* /*stream*/) { return 0; };
  // minizip asks after a short read. Without an error, it would take the missing bytes for zeros.
  functions.zerror_file = [](void* opaque, void* /*stream*/) {
    const Cursor& cursor = *static_cast<Cursor*>(opaque);
    return cursor.position == cursor.bytes.size() ? 1 : 0;
  };
  functions.ztell64_file = [](void* opaque, void* /*stream*/) -> ZPOS64_T {
    return static_cast<Cursor*>(opaque)->position;
  };
  functions.zread_file = [](void* opaque, void* /*stream*/, void* buffer, uLong size) -> uLong {
    Cursor& cursor = *static_cast<Cursor*>(opaque);
    const size_t count = cursor.bytes.copy(static_cast<char*>(buffer), size, cursor.position);
    cursor.position += count;
    return count;
  };
  // NOLINTNEXTLINE(google-runtime-int): minizip's own type
  functions.zseek64_file = [](void* opaque, void* /*stream*/, ZPOS64_T offset, int origin) -> long {
    Cursor& cursor = *static_cast<Cursor*>(opaque);
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += cursor.position;
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += cursor.bytes.size();
    if (offset > cursor.bytes.size()) return -1;
    cursor.position = offset;
    return 0;
  };
  return functions;
}

/// The fixed part of a header.
std::string_view header_at(std::string_view archive, uint64_t offset, std::string_view signature,
                           size_t size) {
  const std::string_view header = archive.substr(std::min<uint64_t>(offset, archive.size()), size);
  if (header.size() < size || !header.starts_with(signature)) fail_damaged("no header at byte ", offset);
  return header;
}

std::string_view zip64_field(std::string_view extra) {
  while (extra.size() >= 4) {
    const std::string_view field = extra.substr(4, little_endian(extra.substr(2, 2)));
    if (little_endian(extra.substr(0, 2)) == 1) return field;
    extra.remove_prefix(4 + field.size());
  }
  return {};
}

/// Debian 12's minizip 1.1 ignores the Zip64 field on 64-bit systems, and Python writes one past 2 GiB. So a
/// member's extent is read here (APPNOTE.TXT 4.3.12 and 4.5.3), and its bytes go straight to zlib.
void read_extent(std::string_view header, std::string_view extra, ZipMember& member) {
  std::string_view wide = zip64_field(extra);
  const auto number_at = [&](size_t offset) {
    const uint64_t narrow = little_endian(header.substr(offset, 4));
    if (narrow != UINT32_MAX || wide.size() < 8) return narrow;
    const uint64_t number = little_endian(wide.substr(0, 8));
    wide.remove_prefix(8);
    return number;
  };
  member.size = number_at(24);
  member.compressed_size = number_at(20);
  member.offset = number_at(42);
}

ZipMember current_member(unzFile zip, std::string_view archive) {
  unz_file_info64 info{};
  if (unzGetCurrentFileInfo64(zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    fail_damaged("an entry of its directory cannot be read");
  }
  constexpr size_t kHeaderSize = 46;
  const auto offset = static_cast<uint64_t>(unzGetOffset64(zip));
  const std::string_view header = header_at(archive, offset, "PK\1\2", kHeaderSize);
  require_bytes(archive, offset + kHeaderSize, info.size_filename + info.size_file_extra,
                "the zip directory");
  const std::string_view rest = archive.substr(offset + kHeaderSize);

  ZipMember member{};
  member.name = rest.substr(0, info.size_filename);
  member.crc = info.crc;
  member.method = info.compression_method;
  member.encrypted = (info.flag & 1) != 0;
  read_extent(header, rest.substr(info.size_filename, info.size_file_extra), member);
  return member;
}

std::span<std::byte> compressed_bytes(const Bytes& archive, const ZipMember& member) {
  constexpr size_t kHeaderSize = 30;
  const std::string_view header = header_at(archive.text(), member.offset, "PK\3\4", kHeaderSize);
  const uint64_t name_offset = member.offset + kHeaderSize;
  const uint64_t name_size = little_endian(header.substr(26, 2));
  if (archive.text().substr(name_offset, name_size) != member.name) {
    fail_damaged("the member's header and the directory give it different names");
  }
  const uint64_t offset = name_offset + name_size + little_endian(header.substr(28, 2));
  require_bytes(archive.text(), name_offset, offset - name_offset, "the member's header");
  require_bytes(archive.text(), offset, member.compressed_size, "the member");
  return archive.data.subspan(offset, member.compressed_size);
}

Bytes inflated(std::span<std::byte> compressed, uint64_t size) {
  // The spare byte shows a stream that is longer than it claims.
  const auto buffer =
      std::make_shared<NDArray>(NDArray::empty(DataType::kUInt8, {static_cast<int64_t>(size) + 1}));
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  stream.next_in = reinterpret_cast<Bytef*>(compressed.data());
  stream.next_out = reinterpret_cast<Bytef*>(buffer->bytes());
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in = static_cast<uInt>(std::min<uint64_t>(compressed.size() - stream.total_in, UINT32_MAX));
    stream.avail_out = static_cast<uInt>(std::min<uint64_t>(size + 1 - stream.total_out, UINT32_MAX));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const uint64_t found = stream.total_out;
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (found > size) fail_damaged("the member holds more than its stated ", size, " bytes");
  if (status != Z_STREAM_END) fail_damaged("the member's compressed data is invalid or cut short");
  if (found < size) fail_damaged("the member holds ", found, " bytes, not its stated ", size);
  return {{buffer->bytes(), size}, buffer};
}

}  // namespace

std::vector<ZipMember> zip_members(std::string_view archive) {
  if (archive.starts_with("PK\5\6")) return {};  // minizip cannot open an empty archive
  Cursor cursor{archive};
  zlib_filefunc64_def functions = functions_for(cursor);
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &functions), unzClose);
  unz_global_info64 info{};
  if (!zip || unzGetGlobalInfo64(zip.get(), &info) != UNZ_OK) {
    fail(ErrorCode::kFile, "the zip archive is truncated or damaged: it does not end with its directory");
  }
  if (info.number_entry > kMaxZipMembers) {
    fail(ErrorCode::kFile, "the zip archive has ", info.number_entry, " members; the limit is ",
         kMaxZipMembers);
  }
  std::vector<ZipMember> members;
  for (uint64_t i = 0; i < info.number_entry; ++i) {
    if ((i == 0 ? unzGoToFirstFile(zip.get()) : unzGoToNextFile(zip.get())) != UNZ_OK) {
      fail_damaged("entry ", i + 1, " of its directory cannot be read");
    }
    members.push_back(current_member(zip.get(), archive));
  }
  return members;
}

Bytes unzip(const Bytes& archive, const ZipMember& member, uint64_t& allowance) {
  if (member.encrypted) fail(ErrorCode::kFile, "it is encrypted; unzip it with its password first");
  if (member.method != kStored && member.method != Z_DEFLATED) {
    fail(ErrorCode::kFile, "it is compressed by zip method ", member.method,
         "; expected stored or deflated, as NumPy writes");
  }
  Bytes content{compressed_bytes(archive, member), archive.owner};
  if (member.method == kStored ? member.size != member.compressed_size
                               : member.size / kMaxDeflateRatio > member.compressed_size) {
    fail_damaged("the member's ", member.compressed_size, " bytes cannot hold its stated ", member.size);
  }
  if (member.method == Z_DEFLATED) {
    if (member.size > allowance) {
      fail(ErrorCode::kFile, "it would expand to ", member.size, " bytes, past the limit of ", allowance,
           " for this archive; unzip it, or save it without compression");
    }
    content = inflated(content.data, member.size);
    allowance -= member.size;
  }
  if (crc32_z(0, reinterpret_cast<const Bytef*>(content.data.data()), content.data.size()) != member.crc) {
    fail_damaged("the member fails its CRC check");
  }
  return content;
}

}  // namespace tadpole::io

#endif
