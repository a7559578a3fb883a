// Keeps the few best keys of many rows at once, one row in each vector lane.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tadpole::kernels {

/// Two tables of `places` lines, best first, each line `pitch` entries long: int64 for 8-byte keys, and
/// otherwise int32.
struct Podium {
  static constexpr int64_t kPitchMultiple = 16;

  /// Up to 8 places are held in registers, by kernels that exist for powers of two.
  static constexpr int64_t places_for(int64_t k) {
    return k <= 8 ? static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(k))) : k;
  }
  static constexpr int64_t entry_width(int64_t key_width) { return key_width == 8 ? 8 : 4; }

  std::byte* keys;
  std::byte* positions;
  int64_t places;
  int64_t pitch;
  int64_t rows;
};

struct PodiumKernels {
  void (*clear)(const Podium& podium);

  /// Offers positions [first, first + count) of every row. `keys` has a line of podium.rows keys for each.
  void (*offer)(const Podium& podium, const std::byte* keys, int64_t first, int64_t count);

  /// Completes the first k positions of each row; unless `sorted`, puts them in increasing order.
  void (*finish)(const Podium& podium, int64_t k, bool sorted);

  int64_t lanes;
};

PodiumKernels podium_kernels(int64_t key_width);

}  // namespace tadpole::kernels
