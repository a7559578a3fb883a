// The order in which a search visits its tiles.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tadpole::blas {

/// Were the tiles taken from first to last, each item of a table sorted by score would displace a winner. So
/// a few probes come first, ever more densely over the table. The other tiles follow in order, as a disk
/// prefers.
class TileOrder {
 public:
  /// `probes` is at least 1.
  TileOrder(int64_t tiles, int64_t probes)
      : tiles_(tiles),
        spacing_(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(tiles / probes) | 1))),
        probe_bits_(static_cast<int>(
            std::bit_width(static_cast<uint64_t>(std::max<int64_t>(tiles - 1, 0) / spacing_)))) {}

  int64_t steps() const { return (int64_t{1} << probe_bits_) + tiles_; }

  /// Each tile has one step. The other steps give a negative number.
  int64_t tile_at(int64_t step) const {
    const int64_t tile = step - (int64_t{1} << probe_bits_);
    if (tile >= 0) return ((tiles_ - 1 - tile) & (spacing_ - 1)) == 0 ? -1 : tile;
    int64_t reversed = 0;
    for (int bit = 0; bit < probe_bits_; ++bit) reversed = reversed << 1 | (step >> bit & 1);
    return tiles_ - 1 - reversed * spacing_;
  }

 private:
  int64_t tiles_;
  int64_t spacing_;  ///< A power of two. The probes are counted from the last tile.
  int probe_bits_;
};

}  // namespace tadpole::blas
