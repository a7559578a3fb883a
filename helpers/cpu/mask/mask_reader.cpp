#include "helpers/cpu/mask/mask_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "array/shape_math.h"
#include "helpers/cpu/loop/copy_rectangle.h"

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
  // A shifted word lies in nine bytes. The two loads agree where they overlap.
  const int64_t next = shift != 0 ? 1 : 0;
  for (int64_t n = 0; n < whole; ++n)
    words[n] = load_word(bytes + 8 * n) >> shift | load_word(bytes + 8 * n + next) << (8 * next - shift);
  const int64_t rest = count % 64;
  if (rest == 0) return;
  bytes += 8 * whole;
  uint64_t word = std::to_integer<uint64_t>(bytes[0]) >> shift;
  for (int64_t have = 8 - shift; have < rest; have += 8) word |= std::to_integer<uint64_t>(*++bytes) << have;
  words[whole] = word & ((uint64_t{1} << rest) - 1);
}

MaskReader::MaskReader(const MaskOperand& mask)
    : base_(mask.array.bytes()),
      rows_(mask.array, axis_range(0, mask.array.rank() - 1)),
      width_(mask.array.item_size()),
      step_(mask.array.shape().back() > 1 ? mask.array.strides().back() * width_ : width_),
      packed_(mask.packed),
      bit_offset_(mask.bit_offset),
      pack_(kernels::pack_bits_kernel(width_)) {}

void MaskReader::read_at(const std::byte* start, int64_t begin, int64_t end, uint64_t* words) const {
  if (begin == end) return;
  if (packed_ && step_ == width_) return copy_bits(words, start, bit_offset_ + begin, end - begin);
  if (packed_) return read_strided_bits(start, bit_offset_ + begin, end - begin, words);
  if (step_ != width_) return read_strided_elements(start + begin * step_, end - begin, words);
  pack_(words, start + begin * width_, end - begin, ~uint64_t{0});
}

void MaskReader::read_strided_bits(const std::byte* start, int64_t first, int64_t count,
                                   uint64_t* words) const {
  const int shift = std::countr_zero(static_cast<uint64_t>(width_));
  std::byte block[kBlockBytes + 1];
  for (int64_t done = 0; done < count; done += 8 * kBlockBytes) {
    const int64_t length = std::min(8 * kBlockBytes, count - done);
    const int64_t low = (first + done) / 8;
    const int64_t high = (first + done + length - 1) / 8;
    for (int64_t n = low; n <= high; ++n) block[n - low] = start[(n >> shift) * step_ + (n & (width_ - 1))];
    copy_bits(words + done / 64, block, first % 8, length);
  }
}

void MaskReader::read_strided_elements(const std::byte* first, int64_t count, uint64_t* words) const {
  const kernels::CopyRectangle copy = kernels::copy_rectangle_kernel(width_);
  alignas(uint64_t) std::byte block[kBlockBytes];
  for (int64_t done = 0; done < count; done += kBlockBytes / width_) {
    const int64_t length = std::min(kBlockBytes / width_, count - done);
    copy({block, 0, width_}, {const_cast<std::byte*>(first + done * step_), 0, step_}, 1, length, false);
    pack_(words + done / 64, block, length, ~uint64_t{0});
  }
}

}  // namespace tadpole::cpu
