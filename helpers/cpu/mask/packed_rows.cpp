#include "helpers/cpu/mask/packed_rows.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tadpole::cpu {
namespace {

// Words of every width are then one run of bytes, least significant first.
static_assert(std::endian::native == std::endian::little);

// A strided row is gathered on the stack, this many bytes at a time.
constexpr int64_t kBlockBytes = 2048;

uint64_t load_word(const std::byte* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

}  // namespace

void copy_bits(uint64_t* words, const std::byte* bytes, int64_t first, int64_t count) {
  bytes += first / 8;
  const int64_t shift = first % 8;
  const int64_t whole = count / 64;
  if (shift != 0) {
    // A shifted word lies in nine bytes. The two loads agree where they overlap.
    for (int64_t n = 0; n < whole; ++n)
      words[n] = load_word(bytes + 8 * n) >> shift | load_word(bytes + 8 * n + 1) << (8 - shift);
  } else if (whole != 0) {
    std::memcpy(words, bytes, static_cast<size_t>(8 * whole));
  }
  const int64_t rest = count % 64;
  if (rest == 0) return;
  bytes += 8 * whole;
  uint64_t word = std::to_integer<uint64_t>(bytes[0]) >> shift;
  for (int64_t have = 8 - shift; have < rest; have += 8) word |= std::to_integer<uint64_t>(*++bytes) << have;
  words[whole] = word & ((uint64_t{1} << rest) - 1);
}

void RowLayout::read_strided_bits(uint64_t* words, const std::byte* row, int64_t first, int64_t count) const {
  std::byte block[kBlockBytes + 1];
  for (int64_t done = 0; done < count; done += 8 * kBlockBytes) {
    const int64_t length = std::min(8 * kBlockBytes, count - done);
    const int64_t low = (first + done) / 8;
    const int64_t high = (first + done + length - 1) / 8;
    for (int64_t n = low; n <= high; ++n) block[n - low] = row[offset_of_byte(n)];
    copy_bits(words + done / 64, block, first % 8, length);
  }
}

PackedRows::PackedRows(const NDArray& words, int64_t bit_offset, int64_t length)
    : base_(words.bytes()),
      rows_(words, axis_range(0, words.rank() - 1)),
      layout_(words),
      bit_offset_(bit_offset),
      length_(length) {
  // Rows whose bits follow one another without a gap are one long row.
  if (layout_.is_contiguous() && length % 8 == 0 && rows_.uniform_step() == length / 8)
    length_ *= rows_.count();
}

void PackedRows::read(int64_t begin, int64_t end, uint64_t* words) const {
  OffsetGrid::Cursor row(rows_, begin / length_);
  int64_t column = begin % length_;
  for (int64_t done = 0; done < end - begin;) {
    int64_t count = std::min(length_ - column, end - begin - done);
    const int64_t used = done % 64;
    if (used == 0) {
      layout_.read_bits(words + done / 64, base_ + row.offset(), bit_offset_ + column, count);
    } else {
      // A row that starts inside a word fills that word first.
      count = std::min(count, 64 - used);
      uint64_t head = 0;
      layout_.read_bits(&head, base_ + row.offset(), bit_offset_ + column, count);
      words[done / 64] |= head << used;
    }
    done += count;
    if ((column += count) < length_) continue;
    column = 0;
    row.advance();
  }
}

}  // namespace tadpole::cpu
