#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "array/function_ref.h"
#include "helpers/common/computed_mask.h"
#include "runtime/allocation.h"
#include "tadpole/ndarray.h"

namespace tadpole::cpu {

/// Which elements of an array are non-zero, one bit each in C order. Compaction counts and then writes from
/// this copy, so the array is read once, and a change to it in between cannot overrun the output. The true
/// elements are its "hits", numbered from 0.
class MaskBits {
 public:
  /// The most hits in one batch.
  static constexpr int64_t kBatchHits = 512;

  /// Hits `first` and after are at flat positions base + distances[n], with distances below kUnravelWindow.
  using BatchVisitor = FunctionRef<void(int64_t first, int64_t base, std::span<int32_t> distances)>;

  explicit MaskBits(const NDArray& array);
  explicit MaskBits(const ComputedMask& mask);

  /// Of `length` bits from each row of a packed mask.
  MaskBits(const NDArray& words, int64_t bit_offset, int64_t length);

  int64_t size() const { return size_; }
  int64_t count() const { return hits_before_[static_cast<size_t>(chunks_)]; }
  const uint64_t* words() const { return words_.data<uint64_t>(); }

  /// The flat position of a hit; size() for hit count().
  int64_t position_of(int64_t hit) const;

  /// Visits hits [begin, end) in order. The visitor may overwrite the distances.
  void for_each_batch(int64_t begin, int64_t end, BatchVisitor visit) const;

 private:
  static constexpr int64_t kMaxChunks = 256;

  explicit MaskBits(int64_t size);

  void pack(const ComputedMask& mask);

  int64_t size_;
  int64_t chunk_size_;  ///< A whole number of words.
  int64_t chunks_;
  HostBuffer words_;
  std::array<int64_t, kMaxChunks + 1> hits_before_;
};

}  // namespace tadpole::cpu
