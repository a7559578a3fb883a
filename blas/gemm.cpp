// Cuts a product into blocks that suit the caches, and picks the inner loop that suits its shape.
#include "blas/gemm.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "array/shape_math.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "helpers/cpu/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "blas/gemm.cpp"
#include <hwy/foreach_target.h>

#include "blas/gemm_kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::blas::HWY_NAMESPACE {
namespace {

/// A packed block of b stays in the second-level cache, and a group of a's rows in the first.
constexpr int64_t kBlockBytes = TADPOLE_HAS_AVX512 ? 512 << 10 : 256 << 10;
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kStripRows = 8 * kGroupRows;
/// The processor fetches ahead in only so many rows at once, and fewer would not repay storing their sums.
constexpr int64_t kStreamedDepth = 64;
constexpr int64_t kRowsToAlign = 256;
constexpr int64_t kMaxDotCols = 12;
constexpr int64_t kMaxTurnedRows = 48;
static_assert(kMaxTurnedRows < kWideTileSide && 2 * kGroupRows < kWideTileSide);
constexpr int64_t kDotDepth = 2048;

template <typename T>
constexpr int64_t kPanelCols = kPanelVectors* kLanes<T>;

template <typename T>
constexpr int64_t kBlockCols = kBlockBytes / kBlockDepth / sizeof(T);

/// The elements that the first-level cache holds.
template <typename T>
constexpr int64_t kCached = (32 << 10) / sizeof(T);

template <typename T>
HWY_NOINLINE void copy(Matrix<T> to, Matrix<T> from, int64_t rows, int64_t cols) {
  cpu::RectangleCopier(dtype_of<T>(), dtype_of<T>())(to.plane(), from.plane(), rows, cols);
}

template <typename T, int64_t Vectors = kPanelVectors>
HWY_INLINE void multiply_any_panel(const Product<T>& panel, const T* ahead, int64_t ahead_rows) {
  if constexpr (Vectors > 1) {
    if (panel.cols <= (Vectors - 1) * kLanes<T>)
      return multiply_any_panel<T, Vectors - 1>(panel, ahead, ahead_rows);
  } else {
    if (panel.rows > kGroupRows) return multiply_panel<2 * kGroupRows, 1>(panel, ahead, ahead_rows);
  }
  if (panel.rows > 4) return multiply_panel<kGroupRows, Vectors>(panel, ahead, ahead_rows);
  if (panel.rows > 2) return multiply_panel<4, Vectors>(panel, ahead, ahead_rows);
  if (panel.rows > 1) return multiply_panel<2, Vectors>(panel, ahead, ahead_rows);
  multiply_panel<1, Vectors>(panel, ahead, ahead_rows);
}

/// The panel of a block that starts at `col`, once it is packed. Its width is a whole number of vectors.
template <typename T>
Matrix<T> packed_panel(const Product<T>& block, int64_t col, T* packed) {
  return {packed + col * block.depth, std::min(kPanelCols<T>, round_up(block.cols - col, kLanes<T>)), 1};
}

/// Packs the columns of b from `first` on.
template <typename T>
void pack_panels(const Product<T>& block, int64_t first, T* packed) {
  const hn::ScalableTag<T> d;
  const Matrix<T> b = block.b;
  const int64_t whole = b.col_step == 1 ? block.cols / kPanelCols<T> * kPanelCols<T> : 0;
  for (int64_t i = 0; first < whole && i < block.depth; ++i) {
    const T* from = b.at(i, 0);
    for (int64_t col = first; col < whole; col += kPanelCols<T>) {
      T* to = packed + col * block.depth + i * kPanelCols<T>;
      for (int64_t n = 0; n < kPanelCols<T>; n += kLanes<T>) {
        kernels::prefetch(reinterpret_cast<uintptr_t>(from + col + n) + 4 * b.row_step * sizeof(T));
        hn::Store(hn::LoadU(d, from + col + n), d, to + n);
      }
    }
  }
  for (int64_t col = std::max(first, whole); col < block.cols; col += kPanelCols<T>) {
    const Matrix<T> panel = packed_panel(block, col, packed);
    const int64_t cols = std::min(kPanelCols<T>, block.cols - col);
    // Stale numbers in the spare lanes could be subnormal, and slow.
    for (int64_t i = 0; cols < panel.row_step && i < block.depth; ++i) {
      hn::Store(hn::Zero(d), d, panel.at(i, panel.row_step - kLanes<T>));
    }
    copy(panel, b.from(0, col), block.depth, cols);
  }
}

/// Packs some rows of an `a` whose columns are contiguous, one group after another.
template <typename T>
void pack_strip(Matrix<T> a, int64_t rows, int64_t depth, T* strip) {
  const int64_t whole = rows / kGroupRows * kGroupRows;
  for (int64_t i = 0; i < depth; ++i) {
    const T* from = a.at(0, i);
    kernels::prefetch_bytes(reinterpret_cast<uintptr_t>(from) + 8 * a.col_step * sizeof(T),
                            kStripRows * sizeof(T));
    for (int64_t row = 0; row < whole; row += kGroupRows)
      std::memcpy(strip + row * depth + i * kGroupRows, from + row, kGroupRows * sizeof(T));
  }
  if (whole < rows)
    copy<T>({strip + whole * depth, kGroupRows, 1}, a.from(whole, 0).transposed(), depth, rows - whole);
}

/// Each group of a's rows meets every panel of b. The first `cols_in_place` columns are read where they lie.
template <typename T>
HWY_NOINLINE void multiply_block(const Product<T>& block, int64_t cols_in_place, T* scratch) {
  T* packed = scratch;
  T* strip = packed + round_up(block.cols, kLanes<T>) * block.depth;
  pack_panels(block, cols_in_place, packed);
  const bool copies_a = block.a.col_step > kStripRows && block.rows > kGroupRows &&
                        block.depth * block.a.col_step > kCached<T> * 4;
  // One group times one vector has too few sums to hide the latency of adding to them.
  const int64_t most_rows = block.cols <= kLanes<T> && !copies_a ? 2 * kGroupRows : kGroupRows;
  const int64_t share = ceil_div(most_rows, ceil_div(block.cols, kPanelCols<T>));
  Product<T> panel = block;
  for (int64_t row = 0; row < block.rows; row += panel.rows) {
    panel.rows = block.rows - row >= most_rows ? most_rows : std::min(kGroupRows, block.rows - row);
    panel.a = block.a.from(row, 0);
    if (copies_a) {
      // Columns that lie far apart would evict one another.
      if (row % kStripRows == 0)
        pack_strip(panel.a, std::min(kStripRows, block.rows - row), block.depth, strip);
      panel.a = {strip + row % kStripRows * block.depth, 1, kGroupRows};
    }
    // The panels share the fetching of the next group.
    int64_t ahead = row + panel.rows;
    const bool fetches = block.a.col_step == 1 && block.rows * block.a.row_step > kCached<T> * 4;
    const int64_t ahead_end = fetches ? std::min(ahead + most_rows, block.rows) : ahead;
    for (int64_t col = 0; col < block.cols; col += kPanelCols<T>) {
      panel.cols = std::min(kPanelCols<T>, block.cols - col);
      panel.b = col < cols_in_place ? block.b.from(0, col) : packed_panel(block, col, packed);
      panel.out = block.out.from(row, col);
      const int64_t ahead_rows = std::min(share, ahead_end - ahead);
      multiply_any_panel<T>(panel, ahead_rows > 0 ? block.a.at(ahead, 0) : nullptr, ahead_rows);
      ahead += ahead_rows;
    }
  }
}

template <typename T>
HWY_NOINLINE void multiply_one_row(const Product<T>& product) {
  constexpr int64_t kRowsAtOnce = 8;
  if (!product.adds) std::fill_n(product.out.data, product.cols, T{0});
  int64_t first = 0;
  for (; first + kRowsAtOnce <= product.depth; first += kRowsAtOnce) add_rows<kRowsAtOnce>(product, first);
  for (; first < product.depth; ++first) add_rows<1>(product, first);
}

/// The rows of `out` are contiguous.
template <typename T>
HWY_NOINLINE void multiply_by_panels(const Product<T>& product, T* scratch) {
  if (product.rows == 1 && product.b.col_step == 1 && product.cols > kPanelCols<T>)
    return multiply_one_row(product);
  // Packing does not pay for a `b` that few rows use. A small one gains only alignment, which takes many.
  const bool is_cached = product.depth * product.b.row_step <= kCached<T>;
  const bool in_place =
      product.b.col_step == 1 && product.rows <= (is_cached ? kRowsToAlign : 2 * kGroupRows);
  const bool streams = in_place && !is_cached && product.b.row_step > kPanelCols<T>;
  const int64_t longest = streams ? kStreamedDepth : kBlockDepth;
  const int64_t depth_step = ceil_div(product.depth, ceil_div(product.depth, longest));
  const int64_t col_step = kBlockCols<T> * (kBlockDepth / longest);
  Product<T> block = product;
  for (int64_t col = 0; col < product.cols; col += col_step) {
    block.cols = std::min(col_step, product.cols - col);
    block.out = product.out.from(0, col);
    const int64_t whole =
        block.cols % kLanes<T> == 0 ? block.cols : block.cols / kPanelCols<T> * kPanelCols<T>;
    for (int64_t first = 0; first < product.depth; first += depth_step) {
      block.depth = std::min(depth_step, product.depth - first);
      block.a = product.a.from(0, first);
      block.b = product.b.from(first, col);
      block.adds = product.adds || first > 0;
      multiply_block(block, in_place ? whole : 0, scratch);
    }
  }
}

template <typename T, int64_t Cols = kPanelVectors>
HWY_INLINE void multiply_any_lines(const Product<T>& lines) {
  if constexpr (Cols > 1) {
    if (lines.cols < Cols) return multiply_any_lines<T, Cols - 1>(lines);
  } else {
    if (lines.rows == 1) return multiply_lines<1, 1>(lines);
  }
  multiply_lines<kDotRows, Cols>(lines);
}

/// A few columns would leave a panel's lanes empty, so vectors run along the depth, if it repays their sums.
template <typename T>
bool suits_dots(const Product<T>& product) {
  return product.a.col_step == 1 && product.cols <= kMaxDotCols && product.depth >= product.cols * kLanes<T>;
}

template <typename T>
void multiply_by_dots(const Product<T>& product, T* scratch) {
  Product<T> lines = product;
  const int64_t pieces =
      product.b.row_step == 1 && product.cols == 1 ? 1 : ceil_div(product.depth, kDotDepth);
  for (int64_t piece = 0, first = 0; piece < pieces; ++piece, first += lines.depth) {
    lines.depth = (product.depth - first) / (pieces - piece);
    lines.adds = product.adds || first > 0;
    Matrix<T> b = product.b.from(first, 0);
    if (b.row_step != 1) {
      copy<T>({scratch, lines.depth, 1}, b.transposed(), product.cols, lines.depth);
      b = {scratch, 1, lines.depth};
    }
    for (int64_t row = 0; row < product.rows; row += kDotRows) {
      lines.rows = std::min(kDotRows, product.rows - row);
      lines.a = product.a.from(row, first);
      for (int64_t col = 0; col < product.cols; col += kPanelVectors) {
        lines.cols = std::min(kPanelVectors, product.cols - col);
        lines.b = b.from(0, col);
        lines.out = product.out.from(row, col);
        multiply_any_lines(lines);
      }
    }
  }
}

/// Vectors run down the columns of `a`, and the sums are turned afterwards.
template <typename T>
void multiply_turned(const Product<T>& product, T* scratch) {
  Product<T> turned = product.transposed();
  const Matrix<T> out = turned.out;
  turned.out = {scratch, turned.cols, 1};
  if (product.adds) copy(turned.out, out, turned.rows, turned.cols);
  multiply_by_panels(turned, scratch + round_up(turned.rows * turned.cols, kLanes<T>));
  copy(out, turned.out, turned.rows, turned.cols);
}

template <typename T>
bool suits_short_rows(const Product<T>& product) {
  return product.rows == 1 && product.cols <= kLanes<T> && product.depth >= 16 * kLanes<T> &&
         product.a.col_step == 1 && product.b.col_step == 1 && product.b.row_step == product.cols;
}

/// Turning pays if the columns would leave lanes empty, or if it spares transposing a far longer factor.
template <typename T>
bool suits_turning(const Product<T>& product) {
  if (product.cols <= std::min(kGroupRows, kLanes<T> / 2) && product.rows >= kPanelCols<T>) return true;
  return product.b.col_step != 1 && product.rows <= kMaxTurnedRows &&
         2 * product.rows <= std::min(product.cols, product.depth);
}

template <typename T>
Matrix<T> matrix_of(const GemmMatrix& matrix) {
  T* data = kernels::as<T>(matrix.data);
  return matrix.by_columns ? Matrix<T>{data, 1, matrix.pitch} : Matrix<T>{data, matrix.pitch, 1};
}

template <typename T>
void multiply(const GemmProduct& given, std::byte* scratch_bytes) {
  const Product<T> product{given.rows,
                           given.cols,
                           given.depth,
                           matrix_of<T>(given.a),
                           matrix_of<T>(given.b).transposed(),
                           matrix_of<T>(given.out),
                           given.adds_to_out};
  T* scratch = kernels::as<T>(scratch_bytes);
  const bool is_tall = product.rows >= product.cols;
  const Product<T> tall = is_tall ? product : product.transposed();
  if (suits_dots(tall)) return multiply_by_dots(tall, scratch);
  if (suits_short_rows(tall.transposed())) return multiply_short_rows(tall.transposed());
  if (suits_dots(product)) return multiply_by_dots(product, scratch);
  if (suits_turning(product)) return multiply_turned(product, scratch);
  multiply_by_panels(product, scratch);
}

template <typename T>
int64_t scratch_bytes(int64_t rows, int64_t cols, int64_t depth) {
  const auto for_panels = [&](int64_t width) {
    const int64_t steps = std::min(depth, kBlockDepth);
    return std::min(round_up(width, kLanes<T>) * steps, kBlockCols<T> * kBlockDepth) + kStripRows * steps;
  };
  const int64_t for_dots = std::min(cols, kMaxDotCols) * std::min(depth, kDotDepth);
  const auto for_turning = [&](int64_t height, int64_t width) {
    return round_up(height * width, kLanes<T>) + for_panels(height);
  };
  return std::max({for_panels(cols), for_dots, for_turning(rows, std::min(cols, kGroupRows)),
                   for_turning(std::min(rows, kMaxTurnedRows), cols)}) *
         int64_t{sizeof(T)};
}

Gemm pick_gemm(DataType type) {
  if constexpr (is_built(DataType::kFloat64)) {
    if (type == DataType::kFloat64) return {multiply<double>, scratch_bytes<double>};
  }
  return {multiply<float>, scratch_bytes<float>};
}

}  // namespace
}  // namespace tadpole::blas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::blas {

HWY_EXPORT(pick_gemm);

Gemm gemm_for(DataType type) {
  return TADPOLE_DISPATCH(pick_gemm)(type);
}

}  // namespace tadpole::blas
#endif
