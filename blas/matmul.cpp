#include "blas/matmul.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "array/allocation.h"
#include "array/parallel.h"
#include "array/shape_math.h"
#include "array/tad.h"
#include "blas/tile_multiplier.h"
#include "cuda/backend.h"

namespace tadpole::blas {
namespace {

/// How each matrix of the output is cut. It follows from the shape alone, so the order of every sum is the
/// same at any thread count.
struct TileGrid {
  TileGrid(int64_t matrix_rows, int64_t matrix_cols, int64_t side) {
    // A thin tile grows along its other side.
    const auto cut = [&](int64_t length, int64_t other) {
      const int64_t longest = std::min<int64_t>(side * side / std::min(other, side), 1024);
      return even_share(length, longest, 16);
    };
    rows = cut(matrix_rows, matrix_cols);
    cols = cut(matrix_cols, matrix_rows);
    across = ceil_div(matrix_cols, cols);
    count = ceil_div(matrix_rows, rows) * across;
  }

  int64_t rows;
  int64_t cols;
  int64_t across;
  int64_t count;
};

/// BLAS packs both factors for each tile, so large tiles cost less, as long as there are enough to share out.
TileGrid choose_grid(int64_t matrices, int64_t rows, int64_t cols) {
  if (const TileGrid grid(rows, cols, 512); matrices * grid.count >= 64) return grid;
  if (const TileGrid grid(rows, cols, 256); matrices * grid.count >= 8) return grid;
  return {rows, cols, 128};
}

/// out = a times the transpose of b.
void multiply_in_tiles(const NDArray& a, const NDArray& b, const NDArray& out) {
  const int row_axis = out.rank() - 2;
  const int64_t rows = out.shape()[row_axis];
  const int64_t cols = out.shape()[row_axis + 1];
  const int64_t depth = a.shape()[row_axis + 1];
  // Empty factors have no addresses to step through.
  const OffsetGrid a_batch(depth > 0 ? a : out, axis_range(0, row_axis));
  const OffsetGrid b_batch(depth > 0 ? b : out, axis_range(0, row_axis));
  const OffsetGrid out_batch(out, axis_range(0, row_axis));
  const TileGrid grid = choose_grid(out_batch.count(), rows, cols);

  const DataType accumulator = accumulator_of(out.dtype());
  const int64_t width = size_of(accumulator);
  const TileMultiplier multiply(accumulator, {a, grid.rows}, {b, grid.cols});
  const std::optional<BlasMatrix> layout = blas_layout(out, accumulator, grid.rows, grid.cols);
  const int64_t pitch_in_place = layout && !layout->by_columns ? layout->pitch : 0;
  const helpers::RectangleCopier store(accumulator, out.dtype());

  const int64_t tiles = out_batch.count() * grid.count;
  const WorkSplit split =
      split_work(tiles, saturating_product(tiles, tile_traffic(grid.rows, grid.cols, depth, width)));
  WorkerScratch scratch(split.workers,
                        multiply.scratch_bytes() + (pitch_in_place > 0 ? 0 : grid.rows * grid.cols * width));
  const Plane a_plane = matrix_plane(a);
  const Plane b_plane = matrix_plane(b);
  const Plane out_plane = matrix_plane(out);

  parallel_for(split, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t matrix = tile / grid.count;
      const int64_t row = tile % grid.count / grid.across * grid.rows;
      const int64_t col = tile % grid.across * grid.cols;
      TileRows left{a_plane.from(row, 0), std::min(grid.rows, rows - row)};
      TileRows right{b_plane.from(col, 0), std::min(grid.cols, cols - col)};
      Plane to = out_plane.from(row, col);
      if (depth > 0) {
        left.plane.data += a_batch.offset(matrix);
        right.plane.data += b_batch.offset(matrix);
      }
      to.data += out_batch.offset(matrix);
      if (pitch_in_place > 0) {
        multiply(left, right, {to.data, pitch_in_place, false}, scratch.block(worker));
      } else {
        std::byte* sums = scratch.block(worker) + multiply.scratch_bytes();
        multiply(left, right, {sums, right.count, false}, scratch.block(worker));
        store(to, helpers::packed_plane(sums, right.count, width), left.count, right.count);
      }
    }
  });
}

/// A stack of matrices as one tall matrix, if its strides allow.
std::optional<NDArray> stacked(const NDArray& matrices) {
  const int last = matrices.rank() - 1;
  const Shape shape{element_count(matrices.shape().axes(0, last)), matrices.shape()[last]};
  const std::optional<Shape> strides = reshaped_strides(matrices.shape(), matrices.strides(), shape);
  return strides ? std::optional(matrices.view(shape, *strides)) : std::nullopt;
}

}  // namespace

NDArray transposed(const NDArray& matrices) {
  const int last = matrices.rank() - 1;
  Shape shape = matrices.shape();
  Shape strides = matrices.strides();
  std::swap(shape[last - 1], shape[last]);
  std::swap(strides[last - 1], strides[last]);
  return matrices.view(shape, strides);
}

void matmul(const NDArray& a, const NDArray& b, const NDArray& out, bool allow_tf32) {
  if (out.size() == 0) return;
  const int row_axis = out.rank() - 2;
  if (row_axis > 0 && b.size() > 0 && OffsetGrid(b, axis_range(0, row_axis)).uniform_step() == 0) {
    // One b for the whole batch makes one large product of many small ones.
    const std::optional<NDArray> tall_a = stacked(a);
    const std::optional<NDArray> tall_out = stacked(out);
    if (tall_a && tall_out) {
      return matmul(*tall_a, b.view(b.shape().axes(row_axis, b.rank()), b.strides().axes(row_axis, b.rank())),
                    *tall_out, allow_tf32);
    }
  }
  if (on_cuda(out)) return cuda_helpers()->matmul(a, b, out, allow_tf32);
  const Plane plane = matrix_plane(out);
  if (plane.row_step != 0 && std::abs(plane.row_step) < std::abs(plane.col_step)) {
    return multiply_in_tiles(transposed(b), a, transposed(out));
  }
  multiply_in_tiles(a, transposed(b), out);
}

}  // namespace tadpole::blas
