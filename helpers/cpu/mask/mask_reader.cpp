#include "helpers/cpu/mask/mask_reader.h"

#include <algorithm>

#include "helpers/cpu/loop/copy_rectangle.h"

namespace tadpole::cpu {

MaskReader::MaskReader(const MaskOperand& mask)
    : base_(mask.array.bytes()),
      rows_(mask.array, axis_range(0, mask.array.rank() - 1)),
      layout_(mask.array),
      packed_(mask.packed),
      bit_offset_(mask.bit_offset),
      pack_(kernels::pack_bits_kernel(layout_.width)) {}

void MaskReader::read_at(const std::byte* start, int64_t begin, int64_t end, uint64_t* words) const {
  if (begin == end) return;
  if (packed_) return layout_.read_bits(words, start, bit_offset_ + begin, end - begin);
  const std::byte* first = start + begin * layout_.step;
  if (!layout_.is_contiguous()) return read_strided_elements(first, end - begin, words);
  pack_(words, first, end - begin, ~uint64_t{0});
}

void MaskReader::read_strided_elements(const std::byte* first, int64_t count, uint64_t* words) const {
  constexpr int64_t kBlockBytes = 2048;
  const auto [width, step] = layout_;
  const kernels::CopyRectangle copy = kernels::copy_rectangle_kernel(width);
  alignas(uint64_t) std::byte block[kBlockBytes];
  for (int64_t done = 0; done < count; done += kBlockBytes / width) {
    const int64_t length = std::min(kBlockBytes / width, count - done);
    copy({block, 0, width}, {const_cast<std::byte*>(first + done * step), 0, step}, 1, length, false);
    pack_(words + done / 64, block, length, ~uint64_t{0});
  }
}

}  // namespace tadpole::cpu
