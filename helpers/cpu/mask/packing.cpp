// pack_bits and unpack_bits.
#include <cstring>

#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/mask/mask_reader.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {

void pack_bits(const NDArray& mask, const NDArray& out) {
  if (out.size() == 0) return;
  const int64_t length = mask.shape().back();
  if (mask.rank() > 1 && length % 8 == 0 && mask.is_contiguous() && out.is_contiguous())
    return cpu::pack_bits(mask.reshape({-1}), out.reshape({-1}));

  constexpr int64_t kBlock = 1 << 14;
  const MaskReader reader({mask});
  const OffsetGrid out_rows(out, axis_range(0, out.rank() - 1));
  const int64_t step = out.strides().back();
  const int64_t blocks = ceil_div(length, kBlock);
  const auto pack_blocks = [&](int64_t first_row, int64_t last_row, int64_t first_block, int64_t last_block) {
    uint64_t words[kBlock / 64];
    const auto* bytes = reinterpret_cast<const std::byte*>(words);
    OffsetGrid::Cursor out_row(out_rows, first_row);
    for (int64_t row = first_row; row < last_row; ++row, out_row.advance()) {
      for (int64_t begin = first_block * kBlock; begin < last_block * kBlock; begin += kBlock) {
        const int64_t count = std::min(kBlock, length - begin);
        reader.read(row, begin, begin + count, words);
        std::byte* to = out.bytes() + out_row.offset() + begin / 8 * step;
        if (step == 1) {
          std::memcpy(to, bytes, static_cast<size_t>(ceil_div(count, 8)));
        } else {
          for (int64_t n = 0; 8 * n < count; ++n) to[n * step] = bytes[n];
        }
      }
    }
  };
  parallel_for(
      split_work(out_rows.count() * blocks, mask.size() * mask.item_size()),
      [&](int64_t begin, int64_t end, int /*worker*/) { for_each_block(begin, end, blocks, pack_blocks); });
}

void unpack_bits(const NDArray& words, int64_t bit_offset, const NDArray& out) {
  static constexpr bool kTrue = true;
  static constexpr bool kFalse = false;
  where_bits(words, bit_offset, NDArray::wrap(&kTrue, DataType::kBool, {}),
             NDArray::wrap(&kFalse, DataType::kBool, {}), out);
}

}  // namespace tadpole::cpu
