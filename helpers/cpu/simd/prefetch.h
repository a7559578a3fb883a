// Asks for memory ahead of a loop whose order the hardware cannot foresee.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tadpole::kernels {

/// A scatter loop reads this many destinations before it stores to any. A CPU that does not let a load pass a
/// store of unknown address would otherwise wait for each in turn.
inline constexpr int kLoadsAhead = 8;

/// The address need not be valid. These are always inlined, because GCC drops a call that only prefetches.
[[gnu::always_inline]] inline void prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

/// Every line that the bytes touch.
[[gnu::always_inline]] inline void prefetch_bytes(uintptr_t address, int64_t bytes) {
  for (int64_t done = 0; done < bytes; done += 64) prefetch(address + static_cast<uintptr_t>(done));
  prefetch(address + static_cast<uintptr_t>(bytes - 1));
}

/// For a loop that reads or writes at random within one row after another. If it will touch most of a row,
/// that row is fetched in order, a few lines for each burst of accesses from the row before.
class RowPrefetcher {
 public:
  static constexpr int64_t kBurst = 16;

  RowPrefetcher(int64_t row_bytes, int64_t accesses, int64_t row_step) : row_step_(row_step) {
    const bool pays = row_step != 0 && accesses >= kBurst && row_bytes > 256 && row_bytes <= kMaxRow &&
                      row_bytes <= 64 * accesses;
    if (!pays) return;
    row_bytes_ = row_bytes;
    burst_bytes_ = ((row_bytes - 1) / (accesses / kBurst * 64) + 1) * 64;
  }

  /// Called once in each kBurst accesses.
  [[gnu::always_inline]] void fetch(uintptr_t row, int64_t access) const {
    const int64_t done = static_cast<int64_t>(static_cast<uint64_t>(access) / kBurst) * burst_bytes_;
    if (done >= row_bytes_) return;
    for (int64_t line = 0; line < burst_bytes_; line += 64)
      prefetch(row + static_cast<uintptr_t>(row_step_ + done + line));
  }

 private:
  static constexpr int64_t kMaxRow = 128 << 10;

  int64_t row_step_;
  int64_t row_bytes_ = 0;
  int64_t burst_bytes_ = 0;
};

}  // namespace tadpole::kernels
