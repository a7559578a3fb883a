#include "array/tad.h"
#include "helpers/cpu/helpers.h"
#include "helpers/cpu/loop/gather_slices.h"
#include "helpers/cpu/loop/range_reader.h"
#include "helpers/cpu/loop/slice_copier.h"
#include "helpers/cpu/mask/bits.h"
#include "helpers/cpu/mask/mask_bits.h"
#include "helpers/cpu/simd/prefetch.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

// Below this share of hits, or this many in a row, fetching each one beats reading everything.
constexpr int64_t kElementsPerHit = 12;
constexpr int64_t kMinHitsToCompress = 256;

constexpr int64_t kCachedBytes = 1 << 20;

/// For single elements, into contiguous rows of `out`.
void compress_elements(const NDArray& x, const MaskBits& bits, int first, const NDArray& out) {
  const TadPack rows(x, axis_range(first, x.rank()));
  const TadPack out_rows(out, axis_range(first, out.rank()));
  const RangeReader reader(rows.first());
  const kernels::Compress compress = kernels::compress_kernel(x.item_size());

  const auto compress_block = [&](int64_t first_row, int64_t last_row, int64_t first_hit, int64_t last_hit) {
    const int64_t begin = bits.position_of(first_hit);
    const int64_t end = bits.position_of(last_hit);
    for (int64_t row = first_row; row < last_row; ++row) {
      std::byte* to = out.bytes() + out_rows.offset(row);
      int64_t hit = first_hit;
      reader.read(x.bytes() + rows.offset(row), begin, end,
                  [&](const std::byte* from, int64_t low, int64_t high) {
                    hit += compress(to + hit * x.item_size(), last_hit - hit, from, bits.words(), low, high);
                  });
    }
  };
  const int64_t traffic = saturating_product(reader.traffic(), 2 * rows.count());
  parallel_for(split_work(out.size(), traffic), [&](int64_t begin, int64_t end, int /*worker*/) {
    for_each_block(begin, end, bits.count(), compress_block);
  });
}

void gather_hits(const NDArray& x, const MaskBits& bits, int first, int last, const NDArray& out) {
  const OffsetGrid masked(x, axis_range(first, last));
  // Lone elements of a large array each miss the cache, and prefetches overlap more misses than loads do.
  const bool fetches_ahead = out.size() == bits.count() && x.size() * x.item_size() > kCachedBytes;
  const auto source = [&](int64_t begin, int64_t end, OffsetSink sink) {
    bits.for_each_batch(begin, end, [&](int64_t first_hit, int64_t base, std::span<int32_t> distances) {
      int64_t offsets[MaskBits::kBatchHits];
      if (const std::optional<int64_t> step = masked.uniform_step()) {
        for (size_t n = 0; n < distances.size(); ++n) offsets[n] = (base + distances[n]) * *step;
      } else {
        for (size_t n = 0; n < distances.size(); ++n) offsets[n] = masked.offset(base + distances[n]);
      }
      if (fetches_ahead) {
        for (size_t n = 0; n < distances.size(); ++n)
          kernels::prefetch(reinterpret_cast<uintptr_t>(x.bytes() + offsets[n]));
      }
      sink(first_hit, std::span(offsets, distances.size()));
    });
  };
  gather_slices(x, first, last, source, out);
}

}  // namespace

void boolean_mask(const NDArray& x, const MaskBits& bits, int first, int last, const NDArray& out) {
  if (out.size() == 0) return;
  const bool single_elements = element_count(x.shape().axes(last, x.rank())) == 1;
  const bool dense = bits.count() >= kMinHitsToCompress && bits.count() >= bits.size() / kElementsPerHit;
  if (single_elements && dense && out.strides()[first] == 1) return compress_elements(x, bits, first, out);
  gather_hits(x, bits, first, last, out);
}

}  // namespace tadpole::cpu
