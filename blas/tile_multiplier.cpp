#include "blas/tile_multiplier.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "helpers/cpu/loop/gather_rows.h"
#include "runtime/allocation.h"
#include "runtime/parallel.h"

namespace tadpole::blas {
namespace {

/// Steps are long if neither factor passes through scratch, or else as long as keeps the scratch small.
int64_t depth_step_for(DataType accumulator, const TileMultiplier::Factor& a,
                       const TileMultiplier::Factor& b) {
  constexpr int64_t kStepInPlace = 8192;
  constexpr int64_t kMinStep = 512;
  constexpr int64_t kElementsPerStep = 32 << 10;
  static_assert(kElementsPerStep / kWideTileSide <= kMinStep, "wide tiles of any size take the same steps");
  const int64_t depth = std::max<int64_t>(a.array.shape()[a.array.rank() - 1], 1);
  const auto even_step = [&](int64_t longest) { return even_share(depth, longest, 16); };
  const auto is_in_place = [&](const TileMultiplier::Factor& factor) {
    return !factor.gathers_rows &&
           gemm_layout(factor.array, accumulator, factor.tile_rows, even_step(kStepInPlace));
  };
  if (is_in_place(a) && is_in_place(b)) return even_step(kStepInPlace);
  return even_step(std::max(kMinStep, kElementsPerStep / std::max(a.tile_rows, b.tile_rows)));
}

/// The distance between contiguous lines that do not run backwards.
std::optional<int64_t> pitch_of(int64_t lines, int64_t line_stride, int64_t length, int64_t stride) {
  if (length > 1 && stride != 1) return std::nullopt;
  if (lines == 1) return length;
  if (line_stride < 0) return std::nullopt;
  return line_stride;
}

}  // namespace

int64_t tile_traffic(int64_t rows, int64_t cols, int64_t depth, int64_t width) {
  constexpr int64_t kProductsPerElementMoved = 8;
  const int64_t per_step = (rows + cols + rows * cols / kProductsPerElementMoved) * width;
  return std::max(saturating_product(depth, per_step), rows * cols * width);
}

Plane matrix_plane(const NDArray& array) {
  // The stride of an axis that is never stepped along may be any number.
  const auto step = [&](int axis) {
    return array.size() > 0 && array.shape()[axis] > 1 ? array.strides()[axis] * array.item_size() : 0;
  };
  return {array.bytes(), step(array.rank() - 2), step(array.rank() - 1)};
}

bool runs_down_columns(const NDArray& matrices) {
  const Plane plane = matrix_plane(matrices);
  return plane.row_step != 0 && std::abs(plane.row_step) < std::abs(plane.col_step);
}

std::optional<GemmMatrix> gemm_layout(const NDArray& array, DataType type, int64_t rows, int64_t cols) {
  if (array.dtype() != type) return std::nullopt;
  const int64_t row_stride = array.strides()[array.rank() - 2];
  const int64_t col_stride = array.strides()[array.rank() - 1];
  if (const auto pitch = pitch_of(rows, row_stride, cols, col_stride)) return {{nullptr, *pitch, false}};
  if (const auto pitch = pitch_of(cols, col_stride, rows, row_stride)) return {{nullptr, *pitch, true}};
  return std::nullopt;
}

TileMultiplier::Reader::Reader(DataType accumulator, const Factor& factor, int64_t depth_step)
    : layout_(gemm_layout(factor.array, accumulator, factor.tile_rows, depth_step)),
      copier_(factor.array.dtype(), accumulator),
      width_(size_of(accumulator)),
      by_columns_(layout_ ? layout_->by_columns : !factor.gathers_rows && runs_down_columns(factor.array)),
      converts_(factor.array.dtype() != accumulator),
      scratch_bytes_(layout_ && !factor.gathers_rows
                         ? 0
                         : round_up(factor.tile_rows * depth_step * width_, kCacheLineBytes)) {}

GemmMatrix TileMultiplier::Reader::read(const TileRows& rows, int64_t first, int64_t depth,
                                        std::byte* scratch) const {
  const Plane from = rows.plane.from(0, first);
  if (layout_ && rows.offsets == nullptr && rows.padding == 0) {
    return {from.data, layout_->pitch, layout_->by_columns};
  }
  // The copy keeps the factor's orientation, so that one kernel sums all tiles, whether copied or not.
  const int64_t all_rows = rows.count + rows.padding;
  const Plane to =
      by_columns_ ? Plane{scratch, width_, all_rows * width_} : Plane{scratch, depth * width_, width_};
  if (rows.padding > 0) std::memset(scratch, 0, static_cast<size_t>(all_rows * depth * width_));

  if (rows.offsets == nullptr && by_columns_) {
    copier_({to.data, to.col_step, to.row_step}, {from.data, from.col_step, from.row_step}, depth,
            rows.count);
  } else if (rows.offsets == nullptr) {
    copier_(to, from, rows.count, depth);
  } else if (by_columns_) {
    kernels::gather_rows({.to = to.data,
                          .to_step = width_,
                          .from = reinterpret_cast<uintptr_t>(from.data),
                          .offsets = std::span(rows.offsets, static_cast<size_t>(rows.count)),
                          .row_bytes = width_,
                          .stream = false,
                          .repeats = depth,
                          .to_repeat_step = to.col_step,
                          .from_repeat_step = from.col_step});
  } else if (!converts_ && from.col_step == width_) {
    kernels::gather_rows({to.data, to.row_step, reinterpret_cast<uintptr_t>(from.data),
                          std::span(rows.offsets, static_cast<size_t>(rows.count)), depth * width_});
  } else {
    for (int64_t row = 0; row < rows.count; ++row) {
      copier_(to.from(row, 0), {from.data + rows.offsets[row], 0, from.col_step}, 1, depth);
    }
  }
  return {scratch, by_columns_ ? all_rows : depth, by_columns_};
}

TileMultiplier::TileMultiplier(DataType accumulator, const Factor& a, const Factor& b)
    : accumulator_(accumulator),
      depth_(a.array.shape()[a.array.rank() - 1]),
      depth_step_(depth_step_for(accumulator, a, b)),
      a_(accumulator, a, depth_step_),
      b_(accumulator, b, depth_step_),
      gemm_(gemm_for(accumulator)),
      gemm_bytes_(round_up(gemm_.scratch_bytes(a.tile_rows, b.tile_rows, depth_step_), kCacheLineBytes)) {}

void TileMultiplier::operator()(const TileRows& a, const TileRows& b, GemmMatrix out,
                                std::byte* scratch) const {
  const int64_t rows = a.count + a.padding;
  const int64_t cols = b.count + b.padding;
  for (int64_t row = 0; depth_ == 0 && row < rows; ++row) {
    const int64_t width = size_of(accumulator_);
    std::memset(out.data + row * out.pitch * width, 0, static_cast<size_t>(cols * width));
  }
  for (int64_t first = 0; first < depth_; first += depth_step_) {
    const int64_t depth = std::min(depth_step_, depth_ - first);
    const GemmProduct product{.rows = rows,
                              .cols = cols,
                              .depth = depth,
                              .a = a_.read(a, first, depth, scratch),
                              .b = b_.read(b, first, depth, scratch + a_.scratch_bytes()),
                              .out = out,
                              .adds_to_out = first > 0};
    gemm_.multiply(product, scratch + a_.scratch_bytes() + b_.scratch_bytes());
  }
}

}  // namespace tadpole::blas
