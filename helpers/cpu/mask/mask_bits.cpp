#include "helpers/cpu/mask/mask_bits.h"

#include <algorithm>
#include <climits>
#include <numeric>

#include "array/element_cast.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/mask/bits.h"
#include "helpers/cpu/mask/packed_rows.h"
#include "helpers/cpu/mask/unravel.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kMinChunk = 4096;

/// Full batches end at a multiple of this many hits, so that the next one's output starts a cache line.
constexpr int64_t kBatchGrain = 16;

}  // namespace

MaskBits::MaskBits(int64_t size)
    : size_(size),
      chunk_size_(round_up(std::max(ceil_div(size_, kMaxChunks), int64_t{1}), kMinChunk)),
      chunks_(ceil_div(size_, chunk_size_)),
      words_(ceil_div(size_, 64), sizeof(uint64_t)) {
  std::fill_n(hits_before_.begin(), chunks_ + 1, 0);
}

MaskBits::MaskBits(const NDArray& array) : MaskBits(array.size()) {
  if (size_ == 0) return;
  const RangeReader reader(array);
  pack({array.dtype(), size_, reader.traffic(), INT_MAX,
        [&](int64_t begin, int64_t end, int /*worker*/, ComputedMask::Visitor visit) {
          reader.read(array.bytes(), begin, end, visit);
        }});
}

MaskBits::MaskBits(const ComputedMask& mask) : MaskBits(mask.size) {
  pack(mask);
}

MaskBits::MaskBits(const NDArray& words, int64_t bit_offset, int64_t length)
    : MaskBits(element_count(words.shape().axes(0, words.rank() - 1)) * length) {
  if (size_ == 0) return;
  const PackedRows rows(words, bit_offset, length);
  parallel_for(split_work(chunks_, size_ / 4), [&](int64_t first, int64_t last, int /*worker*/) {
    for (int64_t chunk = first; chunk < last; ++chunk) {
      const int64_t begin = chunk * chunk_size_;
      const int64_t count = std::min(chunk_size_, size_ - begin);
      uint64_t* copy = words_.data<uint64_t>() + begin / 64;
      rows.read(begin, begin + count, copy);
      hits_before_[static_cast<size_t>(chunk) + 1] = kernels::count_set_bits(copy, ceil_div(count, 64));
    }
  });
  std::partial_sum(hits_before_.begin(), hits_before_.begin() + chunks_ + 1, hits_before_.begin());
}

void MaskBits::pack(const ComputedMask& mask) {
  const int64_t width = size_of(mask.dtype);
  const kernels::PackBits pack_bits = kernels::pack_bits_kernel(width);
  const uint64_t magnitude = magnitude_bits(mask.dtype);
  WorkSplit split = split_work(chunks_, mask.traffic);
  split.workers = std::min(split.workers, mask.max_workers);
  parallel_for(split, [&](int64_t first, int64_t last, int worker) {
    const int64_t range_end = last == chunks_ ? size_ : last * chunk_size_;
    mask.read(first * chunk_size_, range_end, worker,
              [&](const std::byte* elements, int64_t begin, int64_t end) {
                for (int64_t chunk = begin / chunk_size_; begin < end; ++chunk) {
                  const int64_t length = std::min(end - begin, chunk_size_ - (begin - chunk * chunk_size_));
                  hits_before_[static_cast<size_t>(chunk) + 1] +=
                      pack_bits(words_.data<uint64_t>() + begin / 64, elements, length, magnitude);
                  elements += length * width;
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
  int64_t start = position_of(begin);
  alignas(kCacheLineBytes) int32_t distances[kBatchHits + kernels::kListSlack];
  while (begin < end) {
    const int64_t word = start / 64;
    // Listing takes whole words, so the first may bring hits from before `begin`.
    const int64_t surplus = std::popcount(words()[word] & ((uint64_t{1} << start % 64) - 1));
    const int64_t window = std::min(kernels::kUnravelWindow / 64, ceil_div(size_, 64) - word);
    const int64_t wanted = std::min(kBatchHits - 63, end - begin + surplus);
    const kernels::ListedBits listed = kernels::list_set_bits(distances, wanted, words() + word, window);
    int64_t used = std::min(listed.positions - surplus, end - begin);
    start = 64 * (word + listed.words);
    if (const int64_t spare = (begin + used) % kBatchGrain;
        spare != 0 && listed.positions >= wanted && begin + used < end) {
      used -= spare;
      start = 64 * word + distances[surplus + used];
    }
    if (used > 0) visit(begin, 64 * word, std::span(distances + surplus, static_cast<size_t>(used)));
    begin += used;
  }
}

MaskBits pack_mask(const NDArray& mask) {
  return MaskBits(mask);
}

MaskBits repack_mask(const NDArray& words, int64_t bit_offset, int64_t length) {
  return {words, bit_offset, length};
}

int64_t count_hits(const MaskBits& mask) {
  return mask.count();
}

}  // namespace tadpole::cpu
