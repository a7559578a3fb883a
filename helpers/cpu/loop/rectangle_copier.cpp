#include "helpers/cpu/loop/rectangle_copier.h"

#include <cstdlib>

namespace tadpole::cpu {
namespace {

constexpr int64_t kBlockSide = 32;
constexpr int64_t kBlockElements = kBlockSide * kBlockSide;

bool is_packed(Plane plane, int64_t rows, int64_t cols, int64_t width) {
  return (cols == 1 || plane.col_step == width) && (rows == 1 || plane.row_step == cols * width);
}

}  // namespace

RectangleCopier::RectangleCopier(DataType from, DataType to)
    : converts_(from != to),
      from_width_(size_of(from)),
      to_width_(size_of(to)),
      copy_from_(kernels::copy_rectangle_kernel(from_width_)),
      copy_to_(converts_ ? kernels::copy_rectangle_kernel(to_width_) : copy_from_),
      converter_(from, to) {}

void RectangleCopier::convert(Plane to, Plane from, int64_t rows, int64_t cols, bool stream) const {
  if (!stream && is_packed(to, rows, cols, to_width_) && is_packed(from, rows, cols, from_width_)) {
    return converter_(to.data, from.data, rows * cols);
  }
  // Blocks are packed, converted and unpacked; a side that is packed already skips its copy.
  alignas(64) std::byte source[kBlockElements * 8];
  alignas(64) std::byte converted[kBlockElements * 8];
  const bool transposed = from.row_step != 0 && std::abs(from.row_step) < std::abs(from.col_step);
  const bool long_rows = cols >= 4 * kBlockSide && from.col_step == from_width_;
  const int64_t block_cols = std::min(cols, kBlockElements / (transposed ? std::min(rows, kBlockSide) : 1));
  const int64_t block_rows = long_rows ? 1 : kBlockElements / block_cols;
  for (int64_t row = 0; row < rows; row += block_rows) {
    for (int64_t col = 0, width = 0; col < cols; col += width) {
      const int64_t height = std::min(block_rows, rows - row);
      width = std::min(block_cols, cols - col);
      // Blocks meet between cache lines, because only whole lines are streamed.
      if (stream && long_rows && col + width < cols)
        width -= static_cast<int64_t>(reinterpret_cast<uintptr_t>(to.at(row, col)) % 64) / to_width_;
      const bool reads_in_place = is_packed(from, height, width, from_width_);
      const bool writes_in_place = !stream && is_packed(to, height, width, to_width_);
      if (!reads_in_place) {
        copy_from_(packed_plane(source, width, from_width_), from.from(row, col), height, width, false);
      }
      converter_(writes_in_place ? to.at(row, col) : converted, reads_in_place ? from.at(row, col) : source,
                 height * width);
      if (!writes_in_place) {
        copy_to_(to.from(row, col), packed_plane(converted, width, to_width_), height, width, stream);
      }
    }
  }
}

void RectangleCopier::pack_range(std::byte* to, const LoopPlan& plan, std::byte* base, int64_t begin,
                                 int64_t end) const {
  plan.for_each_rectangle(begin, end, [&](const Tile& tile) {
    (*this)(packed_plane(to, tile.cols, to_width_), plane_of(plan, tile, 0, base), tile.rows, tile.cols);
    to += tile.rows * tile.cols * to_width_;
  });
}

}  // namespace tadpole::cpu
