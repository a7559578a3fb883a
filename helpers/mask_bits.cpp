#include "helpers/mask_bits.h"

#include <algorithm>
#include <numeric>

#include "array/element_cast.h"
#include "array/parallel.h"
#include "helpers/kernels/bits.h"
#include "helpers/kernels/unravel.h"
#include "helpers/range_reader.h"

namespace tadpole::helpers {
namespace {

constexpr int64_t kSmallestChunk = 4096;

}  // namespace

MaskBits::MaskBits(const NDArray& array)
    : size_(array.size()),
      chunk_size_(round_up(std::max(ceil_div(size_, kMostChunks), int64_t{1}), kSmallestChunk)),
      chunks_(ceil_div(size_, chunk_size_)),
      words_(ceil_div(size_, 64), sizeof(uint64_t)) {
  std::fill_n(hits_before_.begin(), chunks_ + 1, 0);
  if (size_ == 0) return;

  const RangeReader reader(array);
  const kernels::PackBits pack = kernels::pack_bits_kernel(array.item_size());
  const uint64_t magnitude = magnitude_bits(array.dtype());
  parallel_for(split_work(chunks_, reader.traffic()), [&](int64_t first, int64_t last, int /*worker*/) {
    const int64_t range_end = last == chunks_ ? size_ : last * chunk_size_;
    reader.read(array.bytes(), first * chunk_size_, range_end,
                [&](const std::byte* elements, int64_t begin, int64_t end) {
                  for (int64_t chunk = begin / chunk_size_; begin < end; ++chunk) {
                    const int64_t length = std::min(end - begin, chunk_size_ - (begin - chunk * chunk_size_));
                    hits_before_[static_cast<size_t>(chunk) + 1] +=
                        pack(words_.data<uint64_t>() + begin / 64, elements, length, magnitude);
                    elements += length * array.item_size();
                    begin += length;
                  }
                });
  });
  std::partial_sum(hits_before_.begin(), hits_before_.begin() + chunks_ + 1, hits_before_.begin());
}

int64_t MaskBits::position_of(int64_t hit) const {
  if (hit == count()) return size_;
  const auto* after = std::upper_bound(hits_before_.data(), hits_before_.data() + chunks_ + 1, hit);
  const int64_t start = (after - 1 - hits_before_.data()) * chunk_size_;
  return start + kernels::find_set_bit(words() + start / 64, hit - after[-1]);
}

void MaskBits::for_each_batch(int64_t begin, int64_t end, BatchVisitor visit) const {
  if (begin >= end) return;
  const int64_t start = position_of(begin);
  int64_t word = start / 64;
  // Listing takes whole words, so the first may bring hits from before `begin`.
  int64_t surplus = std::popcount(words()[word] & ((uint64_t{1} << start % 64) - 1));
  alignas(kCacheLineBytes) int32_t distances[kBatchHits + kernels::kListSlack];
  while (begin < end) {
    const int64_t window = std::min(kernels::kUnravelWindow / 64, ceil_div(size_, 64) - word);
    const int64_t wanted = std::min(kBatchHits - 63, end - begin + surplus);
    const kernels::ListedBits listed = kernels::list_set_bits(distances, wanted, words() + word, window);
    const int64_t used = std::min(listed.positions - surplus, end - begin);
    if (used > 0) visit(begin, 64 * word, std::span(distances + surplus, static_cast<size_t>(used)));
    begin += used;
    word += listed.words;
    surplus = 0;
  }
}

}  // namespace tadpole::helpers
