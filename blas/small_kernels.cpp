#include "blas/small_kernels.h"

#include "array/shape_math.h"
#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "blas/small_kernels.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::blas::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::as;
using kernels::HWY_NAMESPACE::kLanes;

constexpr uintptr_t kBytesAhead = 2048;

HWY_INLINE void fetch_after(const void* address) {
  kernels::prefetch(reinterpret_cast<uintptr_t>(address) + kBytesAhead);
}

/// Whether a vector may be wider than a row. Other targets' masked moves may touch the lanes that they skip.
template <int64_t Width>
constexpr bool kIsMasked = TADPOLE_HAS_AVX512&& Width > 2;

/// Covers each result with patches of Rows by Width. The last ones overlap, and give the same sums again.
template <typename T, int64_t Width, int64_t Rows>
void multiply_by_rows(MatrixStack out, MatrixStack a, MatrixStack b, ProductShape shape, int64_t count) {
  const hn::CappedTag<T, Width> d;
  const int64_t width = kIsMasked<Width> ? std::min(Width, shape.cols) : Width;
  [[maybe_unused]] const auto lanes = hn::FirstN(d, static_cast<size_t>(width));
  for (int64_t n = 0; n < count; ++n) {
    for (int64_t next_row = 0; next_row < shape.rows; next_row += Rows) {
      const int64_t row = std::min(next_row, shape.rows - Rows);
      for (int64_t next_col = 0; next_col < shape.cols; next_col += Width) {
        const int64_t col_offset = std::min(next_col, shape.cols - width) * int64_t{sizeof(T)};
        hn::Vec<decltype(d)> sums[Rows];
#pragma GCC unroll 4
        for (auto& sum : sums) sum = hn::Zero(d);
        const std::byte* weights = a.first.at(row, 0) + n * a.step;
        const std::byte* lines = b.first.data + n * b.step + col_offset;
        for (int64_t i = 0; i < shape.depth; ++i) {
          const T* from = as<T>(lines + i * b.first.row_step);
          if constexpr (Width * sizeof(T) >= 16) fetch_after(from);
          const auto line = kIsMasked<Width> ? hn::MaskedLoad(lanes, d, from) : hn::LoadU(d, from);
#pragma GCC unroll 4
          for (int64_t r = 0; r < Rows; ++r) {
            const T weight = *as<T>(weights + i * a.first.col_step + r * a.first.row_step);
            sums[r] = hn::MulAdd(hn::Set(d, weight), line, sums[r]);
          }
        }
#pragma GCC unroll 4
        for (int64_t r = 0; r < Rows; ++r) {
          T* to = as<T>(out.first.at(row + r, 0) + n * out.step + col_offset);
          if (Width * sizeof(T) >= 32 || r == 0) {
            fetch_after(weights + r * a.first.row_step);
            fetch_after(to);
          }
          kIsMasked<Width> ? hn::BlendedStore(sums[r], lanes, d, to) : hn::StoreU(sums[r], d, to);
        }
      }
    }
  }
}

template <typename T, int64_t Width>
void multiply_by_dots(MatrixStack out, MatrixStack a, MatrixStack b, ProductShape shape, int64_t count) {
  const hn::CappedTag<T, Width> d;
  const int64_t last = shape.depth - Width;
  // The last vector may overlap the one before, whose lanes then count as zeros.
  const auto seen = hn::FirstN(d, static_cast<size_t>(-shape.depth & (Width - 1)));
  for (int64_t n = 0; n < count; ++n) {
    for (int64_t col = 0; col < shape.cols; ++col) {
      const T* down = as<T>(b.first.at(col, 0) + n * b.step);
      const auto end_of_down = hn::IfThenZeroElse(seen, hn::LoadU(d, down + last));
      fetch_after(down + last);
      for (int64_t row = 0; row < shape.rows; ++row) {
        const T* along = as<T>(a.first.at(row, 0) + n * a.step);
        auto sum = hn::Zero(d);
        for (int64_t i = 0; i < last; i += Width) {
          fetch_after(along + i);
          fetch_after(down + i);
          sum = hn::MulAdd(hn::LoadU(d, along + i), hn::LoadU(d, down + i), sum);
        }
        fetch_after(along + last);
        sum = hn::MulAdd(hn::IfThenZeroElse(seen, hn::LoadU(d, along + last)), end_of_down, sum);
        *as<T>(out.first.at(row, col) + n * out.step) = hn::GetLane(hn::SumOfLanes(d, sum));
      }
    }
  }
}

/// Vectors are the widest that fit in a row, or with masks the narrowest that hold one.
template <typename T, int64_t Width = kLanes<T>>
SmallKernel kernel_of_width(SmallMethod method, ProductShape shape) {
  if constexpr (Width > 1) {
    const bool is_too_wide = method == SmallMethod::kDots
                                 ? shape.depth < Width
                                 : shape.cols <= (kIsMasked<Width> ? Width / 2 : Width - 1);
    if (is_too_wide) return kernel_of_width<T, Width / 2>(method, shape);
  }
  if (method == SmallMethod::kDots) return multiply_by_dots<T, Width>;
  if (shape.rows == 1) return multiply_by_rows<T, Width, 1>;
  if (shape.rows == 2) return multiply_by_rows<T, Width, 2>;
  return shape.rows == 3 ? multiply_by_rows<T, Width, 3> : multiply_by_rows<T, Width, 4>;
}

template <typename T>
bool is_dense(MatrixStack stack, int64_t rows, int64_t cols) {
  constexpr int64_t kSize = sizeof(T);
  return stack.step == rows * cols * kSize && (rows == 1 || stack.first.row_step == cols * kSize) &&
         (cols == 1 || stack.first.col_step == kSize);
}

/// For factors that fit in a vector. If the stacks have no gaps, each lane takes one result, and picks its
/// terms from vectors that hold several factors.
template <typename T>
void multiply_by_lanes(MatrixStack out, MatrixStack a, MatrixStack b, ProductShape shape, int64_t count) {
  const hn::ScalableTag<T> d;
  const auto [rows, cols, depth] = shape;
  const int64_t at_once = kLanes<T> / (std::max(rows, cols) * depth);
  // The vectors reach past the products that they serve.
  const int64_t reach = at_once + ceil_div(kLanes<T>, std::min(rows, cols));
  if (count >= 2 * reach && is_dense<T>(out, rows, cols) && is_dense<T>(a, rows, depth) &&
      is_dense<T>(b, depth, cols)) {
    using Lane = hwy::MakeSigned<T>;
    const hn::ScalableTag<Lane> lanes;
    Lane of_a[kLanes<T> * (kLanes<T> + 1)];
    Lane of_b[kLanes<T> * (kLanes<T> + 1)];
    int64_t results = 0;
    for (int64_t n = 0; n < at_once; ++n) {
      for (int64_t row = 0; row < rows; ++row, results += cols) {
        // Whole vectors are written, and the next row's overwrite the spare lanes.
        hn::StoreU(hn::Set(lanes, static_cast<Lane>((n * rows + row) * depth)), lanes, of_a + results);
        hn::StoreU(hn::Iota(lanes, static_cast<Lane>(n * depth * cols)), lanes, of_b + results);
      }
    }
    for (Lane* table : {of_a, of_b}) hn::StoreU(hn::Zero(lanes), lanes, table + results);
    for (; count >= reach; count -= at_once) {
      const T* left = as<T>(a.first.data);
      const T* right = as<T>(b.first.data);
      fetch_after(left);
      fetch_after(right);
      for (int64_t first = 0; first < results; first += kLanes<T>) {
        const auto pick_left = hn::SetTableIndices(d, of_a + first);
        const auto pick_right = hn::SetTableIndices(d, of_b + first);
        auto sum = hn::Zero(d);
        for (int64_t i = 0; i < depth; ++i) {
          sum = hn::MulAdd(hn::TableLookupLanes(hn::LoadU(d, left + i), pick_left),
                           hn::TableLookupLanes(hn::LoadU(d, right + i * cols), pick_right), sum);
        }
        T* to = as<T>(out.first.data) + first;
        fetch_after(to);
        hn::StoreU(sum, d, to);
      }
      for (MatrixStack* stack : {&out, &a, &b}) stack->first.data += at_once * stack->step;
    }
  }
  kernel_of_width<T>(SmallMethod::kRows, shape)(out, a, b, shape, count);
}

template <typename T>
SmallKernel kernel_of_type(SmallMethod method, ProductShape shape) {
  const bool suits_lanes =
      method == SmallMethod::kRows && std::max(shape.rows, shape.cols) * shape.depth <= kLanes<T>;
  return suits_lanes ? multiply_by_lanes<T> : kernel_of_width<T>(method, shape);
}

SmallKernel pick_small_kernel(DataType type, SmallMethod method, ProductShape shape) {
  if constexpr (is_built(DataType::kFloat64)) {
    if (type == DataType::kFloat64) return kernel_of_type<double>(method, shape);
  }
  return kernel_of_type<float>(method, shape);
}

}  // namespace
}  // namespace tadpole::blas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::blas {

HWY_EXPORT(pick_small_kernel);

SmallKernel small_kernel(DataType type, SmallMethod method, ProductShape shape) {
  return TADPOLE_DISPATCH(pick_small_kernel)(type, method, shape);
}

}  // namespace tadpole::blas
#endif
