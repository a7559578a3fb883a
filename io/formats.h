// The file formats, parsed from memory. Their errors give the cause, and the caller adds the file's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tadpole/ndarray.h"

namespace tadpole::io {

/// A whole file. Parsing never writes to it, and the arrays may be views that share `owner`.
struct Bytes {
  std::span<std::byte> data;
  std::shared_ptr<void> owner;

  std::string_view text() const { return {reinterpret_cast<const char*>(data.data()), data.size()}; }
};

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kJsonSpace = " \t\r\n";

NDArray parse_npy(const Bytes& file);
NDArray parse_safetensors(const Bytes& file, std::string_view name);

// These fail unless the first bytes of a file suit the format, so that an endless stream is not read to its
// end.
void check_npy_start(std::string_view start);
void check_npz_start(std::string_view start);
void check_safetensors_start(std::string_view start);

/// What precedes the elements of a .npy file in C order.
std::string npy_header(DataType dtype, const Shape& shape);

// ---- Shared by the parsers ----

/// Fails if the file is empty, or is something known that people mistake for an array file or a graph.
void reject_lookalike(std::string_view start);

/// The same where only an array file will do.
void reject_non_array(std::string_view start);

/// A file that ends within the magic string counts.
inline bool looks_like_npy(std::string_view start) {
  return !start.empty() && kNpyMagic.starts_with(start.substr(0, kNpyMagic.size()));
}

inline bool looks_like_zip(std::string_view start) {
  return start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
}

bool looks_like_safetensors(std::string_view start);

/// Fails unless the file reaches to `offset + length`. `part` is what lies there.
void require_bytes(std::string_view file, uint64_t offset, uint64_t length, std::string_view part);

uint64_t little_endian(std::string_view bytes);

/// Fails if the count overflows.
uint64_t byte_count(DataType dtype, const Shape& shape);

/// The C-order array at `offset`: a view, or a copy if its bytes are swapped or misaligned.
NDArray array_at(const Bytes& file, uint64_t offset, DataType dtype, const Shape& shape, bool big_endian);

using detail::printable;

}  // namespace tadpole::io
