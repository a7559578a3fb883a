#include "io/formats.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tadpole::io {

static_assert(std::endian::native == std::endian::little);

void require_bytes(std::string_view file, uint64_t offset, uint64_t length, std::string_view part) {
  const uint64_t found = file.size() - std::min<uint64_t>(offset, file.size());
  if (found < length) {
    fail(ErrorCode::kFile, "truncated: expected ", length, " bytes of ", part, ", found ", found);
  }
}

uint64_t little_endian(std::string_view bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof(value)));
  return value;
}

uint64_t byte_count(DataType dtype, const Shape& shape) {
  int64_t bytes = size_of(dtype);
  for (const int64_t length : shape) {
    // The other axes of an empty array must fit too, for the sake of its strides.
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(length, 1), &bytes)) {
      fail(ErrorCode::kFile, "the size of ", dtype, " ", shape, " overflows 64 bits");
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : static_cast<uint64_t>(bytes);
}

namespace {

template <typename Word, typename Swap>
void swap_each(const NDArray& array, Swap swap) {
  const std::span words(reinterpret_cast<Word*>(array.bytes()), static_cast<size_t>(array.size()));
  for (Word& word : words) word = swap(word);
}

void swap_bytes(const NDArray& array) {
  if (array.item_size() == 2) swap_each<uint16_t>(array, [](uint16_t w) { return __builtin_bswap16(w); });
  if (array.item_size() == 4) swap_each<uint32_t>(array, [](uint32_t w) { return __builtin_bswap32(w); });
  if (array.item_size() == 8) swap_each<uint64_t>(array, [](uint64_t w) { return __builtin_bswap64(w); });
}

}  // namespace

NDArray array_at(const Bytes& file, uint64_t offset, DataType dtype, const Shape& shape, bool big_endian) {
  const uint64_t length = byte_count(dtype, shape);
  require_bytes(file.text(), offset, length, detail::join_text(dtype, " ", shape, " data"));
  if (length == 0) return NDArray::empty(dtype, shape);

  std::byte* first = file.data.data() + offset;
  const bool swapped = big_endian && size_of(dtype) > 1;
  const bool aligned = reinterpret_cast<uintptr_t>(first) % static_cast<uintptr_t>(size_of(dtype)) == 0;
  if (aligned && !swapped) return NDArray::wrap(first, dtype, shape, Shape(), Device(), file.owner);

  NDArray copy = NDArray::empty(dtype, shape);
  std::memcpy(copy.bytes(), first, length);
  if (swapped) swap_bytes(copy);
  return copy;
}

}  // namespace tadpole::io
