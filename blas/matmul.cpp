#include <algorithm>
#include <cstdlib>
#include <utility>

#include "array/shape_math.h"
#include "array/slicing.h"
#include "array/tad.h"
#include "blas/small_products.h"
#include "blas/tile_multiplier.h"
#include "helpers/cpu/helpers.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"
#include "tadpole/runtime.h"

namespace tadpole::blas {
namespace {

constexpr int64_t kFewTiles = 8;
constexpr int64_t kBandRows = 32;
constexpr int64_t kMinSharedTraffic = 512 << 10;

/// How each matrix of the output is cut.
struct TileGrid {
  TileGrid(int64_t matrix_rows, int64_t matrix_cols, int64_t side) {
    // A thin tile grows along its other side.
    const auto cut = [&](int64_t length, int64_t other) {
      const int64_t longest = std::min<int64_t>(side * side / std::min(other, side), 1024);
      return even_share(length, longest, 16);
    };
    resize(matrix_rows, matrix_cols, cut(matrix_rows, matrix_cols), cut(matrix_cols, matrix_rows));
  }

  void resize(int64_t matrix_rows, int64_t matrix_cols, int64_t tile_rows, int64_t tile_cols) {
    rows = tile_rows;
    cols = tile_cols;
    across = ceil_div(matrix_cols, cols);
    count = ceil_div(matrix_rows, rows) * across;
    is_wide = std::min((matrix_rows - 1) % rows, (matrix_cols - 1) % cols) + 1 >= kWideTileSide;
  }

  int64_t rows = 0;
  int64_t cols = 0;
  int64_t across = 0;
  int64_t count = 0;
  bool is_wide = false;  ///< Whether every tile is, even the last.
};

/// gemm packs a factor for each tile, so large tiles cost less, as long as there are enough to share out.
/// This grid follows from the shape alone, so the order of every sum is the same at any thread count.
TileGrid grid_for_shape(int64_t matrices, int64_t rows, int64_t cols, int64_t depth, int64_t width) {
  if (const TileGrid grid(rows, cols, 512); matrices * grid.count >= 64) return grid;
  if (const TileGrid grid(rows, cols, 256); matrices * grid.count >= 8) return grid;
  TileGrid grid(rows, cols, 128);
  // A thin tile of a deep product is worth sharing too.
  const auto half = [](int64_t length) { return even_share(length, ceil_div(length, 2), 16); };
  while (matrices * grid.count < kFewTiles && std::max(grid.rows, grid.cols) >= 128 &&
         tile_traffic(grid.rows, grid.cols, depth, width) >= 2 * kMinSharedTraffic) {
    const bool tall = grid.rows >= grid.cols;
    grid.resize(rows, cols, tall ? half(grid.rows) : grid.rows, tall ? grid.cols : half(grid.cols));
  }
  return grid;
}

/// Wide tiles of any size are summed in one order, so a few threads may take larger ones.
TileGrid choose_grid(int64_t matrices, int64_t rows, int64_t cols, int64_t depth, int64_t width) {
  const TileGrid fine = grid_for_shape(matrices, rows, cols, depth, width);
  if (!fine.is_wide || fine.count == 1) return fine;
  const int64_t threads = thread_limit();
  for (const int64_t side : {512, 256}) {
    const TileGrid grid(rows, cols, side);
    const int64_t tiles = matrices * grid.count;
    // A slow core holds up the end of a few tiles, and only the first doubling saves enough to risk that.
    const bool has_enough =
        threads == 1 || tiles >= 8 * threads || (side == 256 && tiles % threads == 0 && tiles > threads);
    if (grid.is_wide && has_enough) return grid;
  }
  return fine;
}

/// If a factor is converted for only a few vectors, reading it is most of the work. Tiles of a few rows take
/// long steps, so that memory is read in order.
bool suits_bands(const NDArray& factor, int64_t vectors, DataType accumulator) {
  return vectors <= 4 && factor.dtype() != accumulator && factor.shape()[factor.rank() - 1] > 512 &&
         !runs_down_columns(factor);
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

  const DataType accumulator = accumulator_of(out.dtype());
  const int64_t width = size_of(accumulator);
  TileGrid grid = choose_grid(out_batch.count(), rows, cols, depth, width);
  if (suits_bands(a, cols, accumulator)) grid.resize(rows, cols, std::min(rows, kBandRows), cols);
  if (suits_bands(b, rows, accumulator)) grid.resize(rows, cols, grid.rows, std::min(cols, kBandRows));
  const TileMultiplier multiply(accumulator, {a, grid.rows}, {b, grid.cols});
  const std::optional<GemmMatrix> layout = gemm_layout(out, accumulator, grid.rows, grid.cols);
  const int64_t pitch_in_place = layout && !layout->by_columns ? layout->pitch : 0;
  const cpu::RectangleCopier store(accumulator, out.dtype());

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
        store(to, cpu::packed_plane(sums, right.count, width), left.count, right.count);
      }
    }
  });
}

/// A small output has too few tiles to share, so a great depth is cut as well: its pieces are a batch of
/// products, added up in order. Returns false if that would not pay.
bool multiply_in_depth_pieces(const NDArray& a, const NDArray& b, const NDArray& out) {
  constexpr int64_t kMaxSide = 64;
  constexpr int64_t kMaxPieces = 16;
  const int rank = out.rank();
  const int64_t rows = out.shape()[rank - 2];
  const int64_t cols = out.shape()[rank - 1];
  const int64_t depth = a.shape()[rank - 1];
  if (out.size() != rows * cols || out.size() > kMaxSide * kMaxSide) return false;
  // A long factor is better cut across its lines than along them.
  const Plane longer = matrix_plane(rows > cols ? a : b);
  if (std::max(rows, cols) > kMaxSide && std::abs(longer.col_step) < std::abs(longer.row_step)) return false;
  const DataType accumulator = accumulator_of(out.dtype());
  const int64_t traffic = tile_traffic(rows, cols, depth, size_of(accumulator));
  const int64_t pieces = std::min(
      {traffic / kMinSharedTraffic, depth / std::max<int64_t>(8 * std::min(rows, cols), 32), kMaxPieces});
  if (pieces < 2) return false;

  const int64_t piece_depth = depth / pieces;
  const int64_t rest = depth % pieces;
  const auto cut = [&](const NDArray& factor, int64_t first, int64_t count, int64_t length) {
    const Shape& strides = factor.strides();
    return factor.slice(rank - 1, first, length)
        .view({count, factor.shape()[rank - 2], length},
              {length * strides[rank - 1], strides[rank - 2], strides[rank - 1]});
  };
  const NDArray sums = NDArray::empty(accumulator, {pieces + 1, rows, cols});
  multiply_in_tiles(cut(a, 0, pieces, piece_depth), cut(b, 0, pieces, piece_depth), sums.slice(0, 0, pieces));
  if (rest > 0)
    multiply_in_tiles(cut(a, depth - rest, 1, rest), cut(b, depth - rest, 1, rest), sums.slice(0, pieces, 1));
  const auto add_up = [&](auto* total) {
    for (int64_t piece = 1; piece < pieces + (rest > 0 ? 1 : 0); ++piece) {
      for (int64_t i = 0; i < rows * cols; ++i) total[i] += total[piece * rows * cols + i];
    }
  };
  accumulator == DataType::kFloat64 ? add_up(sums.data<double>()) : add_up(sums.data<float>());
  cpu::copy(sums.view({rows, cols}, {cols, 1}), out);
  return true;
}

}  // namespace

}  // namespace tadpole::blas

void tadpole::cpu::batched_matmul(const NDArray& a, const NDArray& b, const NDArray& out,
                                  bool /*allow_tf32*/) {
  using namespace blas;  // NOLINT(google-build-using-namespace)
  if (multiply_small(a, b, out) || multiply_in_depth_pieces(a, transposed(b), out)) return;
  if (runs_down_columns(out)) return multiply_in_tiles(transposed(b), a, transposed(out));
  multiply_in_tiles(a, transposed(b), out);
}
