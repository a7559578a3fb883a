#pragma once

#include "array/loop_plan.h"
#include "helpers/cpu/loop/gather_rows.h"
#include "helpers/cpu/loop/rectangle_copier.h"

namespace tadpole::cpu {

/// Copies the sub-tensors of one TAD pack to those of another. The loops are planned once, for all of them.
class SliceCopier {
 public:
  /// Takes a sub-tensor of each pack: one shape, not empty.
  SliceCopier(const NDArray& to, const NDArray& from, bool stream);

  /// Whether each is one stretch of bytes on both sides.
  bool is_plain() const { return plain_; }

  /// Slices are cut into parts of bounded size, so that threads can share a few large ones.
  int64_t parts() const { return parts_; }

  /// Copies parts [begin, end) of the slice at `from` to the one at `to`.
  void copy_parts(std::byte* to, std::byte* from, int64_t begin, int64_t end) const;

  /// Copies the whole slices that `job` lists; its row_bytes and stream are ignored.
  void gather(kernels::RowGather job) const;

 private:
  LoopPlan plan_;
  RectangleCopier copier_;
  TileShape part_shape_;
  int64_t parts_;
  int64_t elements_;
  int64_t width_;
  bool same_type_;
  bool plain_;
  bool stream_;
};

/// Views items [begin, end) as the cells of a grid `width` wide, and calls visit(first_row, last_row,
/// first_col, last_col) for the one to three blocks that cover them.
template <typename Visit>
void for_each_block(int64_t begin, int64_t end, int64_t width, Visit&& visit) {
  while (begin < end) {
    const int64_t row = begin / width;
    const int64_t col = begin % width;
    const int64_t cols = std::min(width - col, end - begin);
    const int64_t rows = cols == width ? (end - begin) / width : 1;
    visit(row, row + rows, col, col + cols);
    begin += rows * cols;
  }
}

}  // namespace tadpole::cpu
