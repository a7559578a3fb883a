// Multiplies one tile of a product, whatever the types and layouts of its factors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "array/shape_math.h"
#include "blas/gemm.h"
#include "helpers/cpu/loop/rectangle_copier.h"
#include "tadpole/ndarray.h"

namespace tadpole::blas {

using kernels::Plane;

/// The type in which products of `result` are summed.
constexpr DataType accumulator_of(DataType result) {
  return result == DataType::kFloat64 ? result : DataType::kFloat32;
}

/// The length of pieces that cut `length` about evenly: at most `longest`, rounded up to a multiple.
constexpr int64_t even_share(int64_t length, int64_t longest, int64_t multiple = 1) {
  return std::min(length, round_up(ceil_div(length, ceil_div(length, longest)), multiple));
}

/// The memory traffic that takes about as long as one tile's product, for split_work.
int64_t tile_traffic(int64_t rows, int64_t cols, int64_t depth, int64_t width);

/// The last two axes of an array.
Plane matrix_plane(const NDArray& array);

/// Whether neighbours in a column lie closer in memory than neighbours in a row.
bool runs_down_columns(const NDArray& matrices);

/// How gemm can take any rectangle of up to `rows` by `cols` of an array's last two axes where it lies, if it
/// can. The data pointer is null.
std::optional<GemmMatrix> gemm_layout(const NDArray& array, DataType type, int64_t rows, int64_t cols);

/// The rows that a factor gives to one tile.
struct TileRows {
  Plane plane;
  int64_t count;
  const int64_t* offsets = nullptr;  ///< From plane.data, in bytes. Null for consecutive rows.
  int64_t padding = 0;               ///< Rows of zeros that follow.
};

/// Both factors are seen as [rows, depth], and the depth is taken in steps. What gemm cannot take as it lies
/// passes through scratch one step at a time, so no length or stride is too large and no operand is copied
/// whole.
class TileMultiplier {
 public:
  /// The last two axes of `array` are a factor.
  struct Factor {
    const NDArray& array;
    int64_t tile_rows;
    bool gathers_rows = false;  ///< Whether its TileRows may have offsets or padding.
  };

  TileMultiplier(DataType accumulator, const Factor& a, const Factor& b);

  int64_t scratch_bytes() const { return a_.scratch_bytes() + b_.scratch_bytes() + gemm_bytes_; }

  /// out = a times the transpose of b, in the accumulator's type. `out` is stored by rows.
  void operator()(const TileRows& a, const TileRows& b, GemmMatrix out, std::byte* scratch) const;

 private:
  class Reader {
   public:
    Reader(DataType accumulator, const Factor& factor, int64_t depth_step);

    int64_t scratch_bytes() const { return scratch_bytes_; }
    GemmMatrix read(const TileRows& rows, int64_t first, int64_t depth, std::byte* scratch) const;

   private:
    std::optional<GemmMatrix> layout_;
    cpu::RectangleCopier copier_;
    int64_t width_;
    bool by_columns_;
    bool converts_;
    int64_t scratch_bytes_;
  };

  DataType accumulator_;
  int64_t depth_;
  int64_t depth_step_;
  Reader a_;
  Reader b_;
  Gemm gemm_;
  int64_t gemm_bytes_;
};

}  // namespace tadpole::blas
