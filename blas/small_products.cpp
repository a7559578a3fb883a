#include "blas/small_products.h"

#include <utility>

#include "array/slicing.h"
#include "blas/small_kernels.h"
#include "blas/tile_multiplier.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::blas {
namespace {

// Past these limits, gemm is faster.
constexpr int64_t kMaxSmallRows = 64;
constexpr int64_t kMaxSmallCols = 32;
constexpr int64_t kMaxSmallProducts = 16 << 10;
constexpr int64_t kMaxDepthOfTall = 16;
constexpr int64_t kMinRowBytesOfTall = 32;
constexpr int64_t kMaxRowBytesOfTall = 64;

/// The matrices of one call of the inner loop stay in the first-level cache.
constexpr int64_t kStackBytes = 24 << 10;

ProductShape product_shape(const NDArray& a, const NDArray& out) {
  const int last = out.rank() - 1;
  return {out.shape()[last - 1], out.shape()[last], a.shape()[last]};
}

/// Copies in as few rectangles as the layouts allow.
void copy_stack(const cpu::RectangleCopier& copy, MatrixStack to, MatrixStack from, int64_t count,
                int64_t rows, int64_t cols) {
  constexpr int64_t kMinCopiedAlone = 64;
  const auto both = [&](const auto& holds) { return holds(to) && holds(from); };
  const auto row_of_each = [](MatrixStack stack, int64_t row) {
    return Plane{stack.first.at(row, 0), stack.step, stack.first.col_step};
  };
  if (cols == 1) {
    std::swap(to.first.row_step, to.first.col_step);
    std::swap(from.first.row_step, from.first.col_step);
    std::swap(rows, cols);
  }
  if (rows == 1 ||
      both([&](MatrixStack stack) { return stack.first.row_step == cols * stack.first.col_step; }))
    return copy(row_of_each(to, 0), row_of_each(from, 0), count, rows * cols);
  if (both([&](MatrixStack stack) { return stack.step == rows * stack.first.row_step; }))
    return copy(to.first, from.first, count * rows, cols);
  if (count > rows && rows * cols < kMinCopiedAlone) {
    for (int64_t row = 0; row < rows; ++row) copy(row_of_each(to, row), row_of_each(from, row), count, cols);
    return;
  }
  const auto matrix = [](MatrixStack stack, int64_t n) {
    return Plane{stack.first.data + n * stack.step, stack.first.row_step, stack.first.col_step};
  };
  for (int64_t n = 0; n < count; ++n) copy(matrix(to, n), matrix(from, n), rows, cols);
}

/// An operand's matrices, which pass through scratch if the inner loop cannot take them as they lie.
class StackedOperand {
 public:
  StackedOperand(const NDArray& array, DataType accumulator, bool needs_contiguous_rows,
                 cpu::RectangleCopier copy)
      : plane_(matrix_plane(array)),
        rows_(array.shape()[array.rank() - 2]),
        cols_(array.shape()[array.rank() - 1]),
        width_(size_of(accumulator)),
        is_packed_(array.dtype() != accumulator ||
                   (needs_contiguous_rows && cols_ > 1 && plane_.col_step != width_)),
        copy_(copy) {}

  int64_t matrix_bytes() const { return rows_ * cols_ * width_; }
  int64_t scratch_bytes(int64_t count) const {
    return is_packed_ ? round_up(count * matrix_bytes(), kCacheLineBytes) : 0;
  }

  MatrixStack at(int64_t offset, int64_t step) const {
    return {{plane_.data + offset, plane_.row_step, plane_.col_step}, step};
  }

  /// Where the inner loop finds these matrices.
  MatrixStack staged(MatrixStack stack, std::byte* scratch) const {
    if (!is_packed_) return stack;
    return {cpu::packed_plane(scratch, cols_, width_), stack.step == 0 ? 0 : matrix_bytes()};
  }

  MatrixStack read(MatrixStack stack, int64_t count, std::byte* scratch) const {
    const MatrixStack packed = staged(stack, scratch);
    if (is_packed_) copy_stack(copy_, packed, stack, stack.step == 0 ? 1 : count, rows_, cols_);
    return packed;
  }

  void write(MatrixStack stack, int64_t count, std::byte* scratch) const {
    if (is_packed_) copy_stack(copy_, stack, staged(stack, scratch), count, rows_, cols_);
  }

 private:
  Plane plane_;
  int64_t rows_;
  int64_t cols_;
  int64_t width_;
  bool is_packed_;
  cpu::RectangleCopier copy_;
};

/// The loops over the first element of each matrix.
LoopPlan batch_plan(const NDArray& out, const NDArray& a, const NDArray& b) {
  const auto heads = [batch_rank = out.rank() - 2](const NDArray& array) {
    return array.view(array.shape().axes(0, batch_rank), array.strides().axes(0, batch_rank));
  };
  const std::array views{heads(out), heads(a), heads(b)};
  return {{views.data(), &views[1], &views[2]}, LoopOrder::kLogical};
}

/// An inner product ends in a sum across lanes, which a short depth does not repay.
SmallMethod method_for(ProductShape shape, const NDArray& b) {
  const bool suits_dots = shape.cols == 1 || (runs_down_columns(b) && shape.depth >= 3 * shape.rows);
  return suits_dots && shape.depth >= 4 ? SmallMethod::kDots : SmallMethod::kRows;
}

/// One batch of small products. It writes nothing until it runs, and then allocates nothing.
class StackedProduct {
 public:
  StackedProduct(const NDArray& a, const NDArray& b, const NDArray& out)
      : shape_(product_shape(a, out)),
        accumulator_(accumulator_of(out.dtype())),
        method_(method_for(shape_, b)),
        kernel_(small_kernel(accumulator_, method_, shape_)),
        sums_(out, accumulator_, !by_dots(), {accumulator_, out.dtype()}),
        left_(a, accumulator_, by_dots(), {a.dtype(), accumulator_}),
        right_(by_dots() ? transposed(b) : b, accumulator_, true, {b.dtype(), accumulator_}),
        plan_(batch_plan(out, a, b)) {
    const int64_t bytes_each = sums_.matrix_bytes() + left_.matrix_bytes() + right_.matrix_bytes();
    const int64_t matrices = out.size() / (shape_.rows * shape_.cols);
    const int64_t most = std::clamp<int64_t>(kStackBytes / bytes_each, 1, matrices);
    const int64_t tile_cols = std::min(most, plan_.cols().length);
    tile_ = {most / tile_cols, tile_cols};
    // Starting a product takes about as long as moving a cache line.
    split_ = split_work(plan_.tile_count(tile_), saturating_product(matrices, bytes_each + kCacheLineBytes));
    left_at_ = sums_.scratch_bytes(most);
    right_at_ = left_at_ + left_.scratch_bytes(most);
    scratch_bytes_ = right_at_ + right_.scratch_bytes(most);
  }

  int workers() const { return split_.workers; }
  int64_t scratch_bytes() const { return scratch_bytes_; }

  void run(WorkerScratch& scratch) const {
    parallel_for(split_, [&](int64_t begin, int64_t end, int worker) {
      plan_.for_each_tile(tile_, begin, end,
                          [&](const Tile& tile) { multiply(tile, scratch.block(worker)); });
    });
  }

 private:
  bool by_dots() const { return method_ == SmallMethod::kDots; }

  /// The inner loop runs along the longer side of a tile of the batch.
  void multiply(const Tile& tile, std::byte* scratch) const {
    const bool is_tall = tile.rows > tile.cols;
    const OperandBytes& along = (is_tall ? plan_.rows() : plan_.cols()).stride;
    const OperandBytes& across = (is_tall ? plan_.cols() : plan_.rows()).stride;
    const int64_t count = std::max(tile.rows, tile.cols);
    for (int64_t line = 0; line < std::min(tile.rows, tile.cols); ++line) {
      const auto stack = [&](const StackedOperand& operand, size_t n) {
        return operand.at(tile.offset[n] + line * across[n], along[n]);
      };
      kernel_(sums_.staged(stack(sums_, 0), scratch), left_.read(stack(left_, 1), count, scratch + left_at_),
              right_.read(stack(right_, 2), count, scratch + right_at_), shape_, count);
      sums_.write(stack(sums_, 0), count, scratch);
    }
  }

  ProductShape shape_;
  DataType accumulator_;
  SmallMethod method_;
  SmallKernel kernel_;
  StackedOperand sums_;
  StackedOperand left_;
  StackedOperand right_;
  LoopPlan plan_;
  TileShape tile_{};
  WorkSplit split_{};
  int64_t left_at_ = 0;
  int64_t right_at_ = 0;
  int64_t scratch_bytes_ = 0;
};

/// Turns the product over if vectors would otherwise run against the grain.
void multiply_with_the_grain(const NDArray& a, const NDArray& b, const NDArray& out) {
  const StackedProduct product = runs_down_columns(product_shape(a, out).cols == 1 ? a : out)
                                     ? StackedProduct(transposed(b), transposed(a), transposed(out))
                                     : StackedProduct(a, b, out);
  WorkerScratch scratch(product.workers(), product.scratch_bytes());
  product.run(scratch);
}

/// A new batch axis of `count` matrices with `rows` rows, each `shift` rows below the last.
NDArray in_bands(const NDArray& matrices, int64_t count, int64_t rows, int64_t shift) {
  const int last = matrices.rank() - 1;
  Shape shape = matrices.shape();
  Shape strides = matrices.strides();
  shape.push_back(shape[last]);
  strides.push_back(strides[last]);
  shape[last] = rows;
  strides[last] = strides[last - 1];
  shape[last - 1] = count;
  strides[last - 1] = shift == 0 ? 0 : strides[last] * shift;
  return matrices.view(shape, strides);
}

/// The last band has from one row to as many as the others.
void multiply_in_bands(const NDArray& a, const NDArray& b, const NDArray& out) {
  const auto [rows, cols, depth] = product_shape(a, out);
  const int row_axis = out.rank() - 2;
  const int64_t count = (rows - 1) / kMaxSmallRows;
  const int64_t rest = rows - count * kMaxSmallRows;
  const StackedProduct bands(in_bands(a, count, kMaxSmallRows, kMaxSmallRows), in_bands(b, count, depth, 0),
                             in_bands(out, count, kMaxSmallRows, kMaxSmallRows));
  const StackedProduct last(a.slice(row_axis, rows - rest, rest), b, out.slice(row_axis, rows - rest, rest));
  WorkerScratch scratch(std::max(bands.workers(), last.workers()),
                        std::max(bands.scratch_bytes(), last.scratch_bytes()));
  bands.run(scratch);
  last.run(scratch);
}

}  // namespace

bool multiply_small(const NDArray& a, const NDArray& b, const NDArray& out) {
  const auto [rows, cols, depth] = product_shape(a, out);
  if (depth == 0 || cols > kMaxSmallCols) return false;
  if (rows <= kMaxSmallRows) {
    if (depth > kMaxSmallProducts / (rows * cols)) return false;
    multiply_with_the_grain(a, b, out);
    return true;
  }
  const int64_t row_bytes = cols * size_of(accumulator_of(out.dtype()));
  if (row_bytes < kMinRowBytesOfTall || row_bytes > kMaxRowBytesOfTall || depth > kMaxDepthOfTall)
    return false;
  if (out.rank() == kMaxRank || runs_down_columns(a) || runs_down_columns(out)) return false;
  multiply_in_bands(a, b, out);
  return true;
}

}  // namespace tadpole::blas
