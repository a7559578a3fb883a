#include "helpers/cpu/index/element_offsets.h"

#include "helpers/cpu/index/index_check.h"

namespace tadpole::cpu {

Plane ElementOffsets::pack(const Plane& indices, const Tile& tile) {
  if (index_width_ == 8 && indices.col_step == 8 && is_one_run(indices, tile)) return indices;
  const Plane packed = packed_plane(reinterpret_cast<std::byte*>(offsets_), tile.cols, 8);
  copier_(packed, indices, tile.rows, tile.cols);
  return packed;
}

std::span<const int64_t> ElementOffsets::operator()(const Plane& indices, const Plane& starts,
                                                    const Tile& tile, const void* stand_in) {
  const bool listed =
      tile.rows == 1 ? tile.cols <= listed_.cols : tile.cols == listed_.cols && tile.rows <= listed_.rows;
  if (!listed) list_starts(starts, tile);
  const std::span offsets(offsets_, static_cast<size_t>(tile.rows * tile.cols));
  const auto* packed = reinterpret_cast<const int64_t*>(pack(indices, tile).data);
  if (stand_in != nullptr) {
    kernels::offsets_or(kernels::offset_to(stand_in, starts.data), packed, {&rule_, 1}, offsets, starts_);
  } else if (!kernels::index_offsets(packed, rule_, offsets, starts_)) {
    throw BadIndex();
  }
  return offsets;
}

void ElementOffsets::list_starts(const Plane& starts, const Tile& tile) {
  const int64_t cols = tile.cols;
  for (int64_t col = 0; col < cols; ++col) starts_[col] = col * starts.col_step;
  // Doubling makes long loops of short rows.
  for (int64_t done = 1; done < tile.rows; done *= 2) {
    std::transform(starts_, starts_ + std::min(done, tile.rows - done) * cols, starts_ + done * cols,
                   [shift = done * starts.row_step](int64_t start) { return start + shift; });
  }
  listed_ = {tile.rows, cols};
}

}  // namespace tadpole::cpu
