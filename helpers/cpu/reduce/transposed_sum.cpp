#include "helpers/cpu/reduce/transposed_sum.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/reduce/line_kernels.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::cpu {
namespace {

constexpr int64_t kGroupTerms = 256;

/// The pieces of a LinePlan hold enough of any shorter rows.
constexpr int64_t kMinGroupedRow = 4096;

constexpr int64_t kMaxPatchRows = 32;
constexpr int64_t kPatchTerms = 64 << 10;

}  // namespace

int64_t count_transposed_groups(const NDArray& x, AxisSet axes) {
  if (x.size() < kPatchTerms) return 0;
  const OffsetGrid terms(x, axes);
  if (terms.lengths().rank() != 2 || terms.lengths()[1] < kMinGroupedRow) return 0;
  const int64_t row_step = std::abs(terms.steps()[0]);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] > 1 && std::abs(x.strides()[axis]) * x.item_size() < row_step) return 0;
  }
  return row_step == 0 ? 0 : ceil_div(terms.count(), kGroupTerms);
}

void sum_transposed_groups(const NDArray& x, AxisSet axes, const NDArray& sums) {
  const OffsetGrid terms(x, axes);
  const TadPack matrices(x, axes);
  const int64_t rows = terms.lengths()[0];
  const int64_t cols = terms.lengths()[1];
  const int64_t width = sums.item_size();
  const int64_t patch_rows = std::min(rows, kMaxPatchRows);
  const int64_t patch_cols = round_up(kPatchTerms / patch_rows, kGroupTerms);
  const int64_t bands = ceil_div(rows, patch_rows);
  const int64_t strips = ceil_div(cols, patch_cols);
  const int64_t pitch = (patch_cols + kGroupTerms) * width + kCacheLineBytes;
  const RectangleCopier copy(x.dtype(), sums.dtype());
  const kernels::Folder fold(Reduction::kAdd, sums.dtype());
  const WorkSplit split =
      split_work(matrices.count() * strips * bands, saturating_product(x.size(), 2 * width));
  WorkerScratch scratch(
      split.workers, patch_rows * pitch +
                         kernels::Folder::scratch_bytes(patch_cols / kGroupTerms, kGroupTerms, false, width));

  // A patch sums the groups that start in it. The last in each row ends past the patch, or in the next row.
  const auto sum_patch = [&](int64_t matrix, int64_t top, int64_t left, const Plane& patch) {
    const Plane from{x.bytes() + matrices.offset(matrix), terms.steps()[0], terms.steps()[1]};
    const int64_t height = std::min(patch_rows, rows - top);
    const int64_t own = std::min(patch_cols, cols - left);
    const int64_t in_row = std::min(own + kGroupTerms, cols - left);
    copy(patch, from.from(top, left), height, in_row);
    if (const int64_t wrapped = own + kGroupTerms - in_row; wrapped > 0) {
      std::memset(patch.at(height - 1, in_row), 0, static_cast<size_t>(wrapped * width));
      if (const int64_t followed = std::min(height, rows - 1 - top); followed > 0)
        copy(patch.from(0, in_row), from.from(top + 1, 0), followed, wrapped);
    }
    std::byte* const results = sums.bytes() + matrix * sums.shape().back() * width;
    for (int64_t row = 0; row < height; ++row) {
      const int64_t start = (top + row) * cols + left;
      const int64_t first = ceil_div(start, kGroupTerms);
      const int64_t count = ceil_div(start + own, kGroupTerms) - first;
      fold({patch.at(row, first * kGroupTerms - start), count, kGroupTerms, kGroupTerms * width, false},
           results + first * width, patch.at(patch_rows, 0));
    }
  };
  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t n = begin; n < end; ++n) {
      sum_patch(n / bands / strips, n % bands * patch_rows, n / bands % strips * patch_cols,
                {scratch.block(worker), pitch, width});
    }
  });
}

}  // namespace tadpole::cpu
