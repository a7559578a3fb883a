// The inner loops of a matrix product.
#if defined(TADPOLE_BLAS_GEMM_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_BLAS_GEMM_KERNELS_INL_H
#undef TADPOLE_BLAS_GEMM_KERNELS_INL_H
#else
#define TADPOLE_BLAS_GEMM_KERNELS_INL_H
#endif

#include "helpers/cpu/loop/copy_rectangle.h"
#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::blas::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::HWY_NAMESPACE::for_each_vector;
using kernels::HWY_NAMESPACE::kLanes;

/// A group of rows times a panel of vectors fills three quarters of the registers with sums.
inline constexpr int64_t kGroupRows = 6;
inline constexpr int64_t kPanelVectors = TADPOLE_HAS_AVX512 || HWY_ARCH_ARM_A64 ? 4 : 2;
inline constexpr int64_t kDotRows = 4;

/// Steps are in elements.
template <typename T>
struct Matrix {
  T* at(int64_t row, int64_t col) const { return data + row * row_step + col * col_step; }
  Matrix from(int64_t row, int64_t col) const { return {at(row, col), row_step, col_step}; }
  Matrix transposed() const { return {data, col_step, row_step}; }
  kernels::Plane plane() const {
    return {reinterpret_cast<std::byte*>(data), row_step * int64_t{sizeof(T)}, col_step * int64_t{sizeof(T)}};
  }

  T* data;
  int64_t row_step;
  int64_t col_step;
};

/// out[rows, cols] = a[rows, depth] times b[depth, cols], or that added to `out`.
template <typename T>
struct Product {
  Product transposed() const {
    return {cols, rows, depth, b.transposed(), a.transposed(), out.transposed(), adds};
  }

  int64_t rows;
  int64_t cols;
  int64_t depth;
  Matrix<T> a;
  Matrix<T> b;
  Matrix<T> out;
  bool adds;
};

template <typename T>
HWY_NOINLINE void store_ragged(const Product<T>& product, const T* sums, int64_t pitch) {
  for (int64_t row = 0; row < product.rows; ++row) {
    T* to = product.out.at(row, 0);
    for_each_vector<T>(product.cols, [&](auto part, int64_t i) HWY_ATTR {
      const auto sum = hn::LoadU(part, sums + row * pitch + i);
      hn::StoreU(product.adds ? hn::Add(sum, hn::LoadU(part, to + i)) : sum, part, to + i);
    });
  }
}

/// Sums outer products of up to Rows elements of `a` and Vectors whole vectors of `b`. The rows of `b` and
/// `out` are contiguous. Meanwhile it fetches `ahead_rows` rows that lie like those of `a`, from `ahead` on.
template <int64_t Rows, int64_t Vectors, typename T>
HWY_NOINLINE void multiply_panel(const Product<T>& product, const T* ahead, int64_t ahead_rows) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kWidth = Vectors * kLanes<T>;
  constexpr int64_t kLine = 64 / sizeof(T);
  constexpr int64_t kStepsAhead = 4;
  const T* a[Rows];
  hn::Vec<decltype(d)> sums[Rows][Vectors];
#pragma GCC unroll 12
  for (int64_t row = 0; row < Rows; ++row) {
    // Each follows from the last, or GCC would compute them in vectors, which is slower.
    a[row] = row == 0 ? product.a.data : a[row - 1] + (row < product.rows ? product.a.row_step : 0);
#pragma GCC unroll 4
    for (auto& sum : sums[row]) sum = hn::Zero(d);
  }
  // Within the loop above, these would make GCC keep the sums in memory.
  for (int64_t row = 0; row < product.rows; ++row) {
#pragma GCC unroll 4
    for (int64_t col = 0; col < kWidth; col += kLine) __builtin_prefetch(product.out.at(row, 0) + col);
  }

  const T* b = product.b.data;
  const int64_t a_step = product.a.col_step;
  const int64_t b_step = product.b.row_step;
  const auto b_ahead = static_cast<uintptr_t>(kStepsAhead * b_step) * sizeof(T);
  const auto add_step_at = [&](auto& to, int64_t offset) HWY_ATTR __attribute__((always_inline)) {
    hn::Vec<decltype(d)> across[Vectors];
#pragma GCC unroll 4
    for (int64_t v = 0; v < Vectors; ++v) {
      across[v] = hn::LoadU(d, b + v * kLanes<T>);
      if (2 * Vectors > kPanelVectors && v * kLanes<T> % kLine == 0)
        kernels::prefetch(reinterpret_cast<uintptr_t>(b + v * kLanes<T>) + b_ahead);
    }
#pragma GCC unroll 12
    for (int64_t row = 0; row < Rows; ++row) {
      const auto element = hn::Set(d, a[row][offset]);
#pragma GCC unroll 4
      for (int64_t v = 0; v < Vectors; ++v) to[row][v] = hn::MulAdd(element, across[v], to[row][v]);
    }
    b += b_step;
  };
  int64_t offset = 0;
  const auto add_step = [&](auto& to) HWY_ATTR __attribute__((always_inline)) {
    add_step_at(to, offset);
    offset += a_step;
    asm("" : "+r"(offset));  // Otherwise GCC steps a pointer for each row, which takes a quarter more time.
  };
  const auto fetch_ahead = [&](int64_t i) __attribute__((always_inline)) {
    for (int64_t row = 0; row < ahead_rows; ++row)
      __builtin_prefetch(ahead + row * product.a.row_step + i, 0, 2);
  };
  int64_t i = 0;
  // With a load for each multiplication, fixed offsets halve the work of decoding.
  for (; Rows > kGroupRows && a_step == 1 && i + kLine <= product.depth; i += kLine) {
    fetch_ahead(i);
#pragma GCC unroll 16
    for (int64_t step = 0; step < kLine; ++step) add_step_at(sums, step);
#pragma GCC unroll 12
    for (const T*& row : a) {
      row += kLine;
      asm("" : "+r"(row));
    }
  }
  while (i + 1 < product.depth) {
    fetch_ahead(i);
    const int64_t end = ahead_rows > 0 ? std::min(i + kLine, product.depth - 1) : product.depth - 1;
    for (; i < end; i += 2) {
      add_step(sums);
      add_step(sums);
    }
  }
  if (product.depth % 2 != 0) add_step(sums);

  const Matrix<T> out = product.out;
  const int64_t rows = product.rows;
  const int64_t cols = product.cols;
  const bool adds = product.adds;
#if TADPOLE_HAS_AVX512
  const auto last = hn::FirstN(d, static_cast<size_t>(cols - kWidth + kLanes<T>));
#pragma GCC unroll 12
  for (int64_t row = 0; row < Rows; ++row) {
    if (row >= rows) continue;
    T* to = out.at(row, 0);
#pragma GCC unroll 4
    for (int64_t v = 0; v < Vectors; ++v, to += kLanes<T>) {
      const auto lanes = v + 1 < Vectors ? hn::FirstN(d, kLanes<T>) : last;
      hn::BlendedStore(adds ? hn::Add(sums[row][v], hn::MaskedLoad(lanes, d, to)) : sums[row][v], lanes, d,
                       to);
    }
  }
#else
  // Other targets' masked moves may touch the lanes that they skip.
  HWY_ALIGN T ragged[Rows * kWidth];
#pragma GCC unroll 12
  for (int64_t row = 0; row < Rows; ++row) {
    if (row >= rows) continue;
    T* to = cols == kWidth ? out.at(row, 0) : ragged + row * kWidth;
#pragma GCC unroll 4
    for (int64_t v = 0; v < Vectors; ++v, to += kLanes<T>) {
      hn::StoreU(adds && cols == kWidth ? hn::Add(sums[row][v], hn::LoadU(d, to)) : sums[row][v], d, to);
    }
  }
  if (cols != kWidth) store_ragged(product, ragged, kWidth);
#endif
}

/// Adds Depth contiguous rows of `b`, from `first` on, each times its element of `a`, to the one row of
/// `out`.
template <int64_t Depth, typename T>
HWY_INLINE void add_rows(const Product<T>& product, int64_t first) {
  T weights[Depth];
  const T* rows[Depth];
  for (int64_t i = 0; i < Depth; ++i) {
    weights[i] = *product.a.at(0, first + i);
    rows[i] = product.b.at(first + i, 0);
  }
  T* out = product.out.data;
  for_each_vector<T>(product.cols, [&](auto d, int64_t col) HWY_ATTR {
    auto sum = hn::LoadU(d, out + col);
#pragma GCC unroll 8
    for (int64_t i = 0; i < Depth; ++i)
      sum = hn::MulAdd(hn::Set(d, weights[i]), hn::LoadU(d, rows[i] + col), sum);
    hn::StoreU(sum, d, out + col);
  });
}

/// One contiguous row of `a` times a `b` whose rows have no gaps, and are so short that a vector holds
/// several.
template <typename T>
HWY_NOINLINE void multiply_short_rows(const Product<T>& product) {
  constexpr int64_t kChains = 4;
  const hn::ScalableTag<T> d;
  const int64_t cols = product.cols;
  const int64_t rows_at_once = kLanes<T> / cols;
  hwy::MakeSigned<T> row_of_lane[kLanes<T>] = {};
  for (int64_t lane = cols; lane < kLanes<T>; ++lane) row_of_lane[lane] = row_of_lane[lane - cols] + 1;
  const auto spread = hn::SetTableIndices(d, row_of_lane);
  const T* a = product.a.data;
  const T* b = product.b.data;
  hn::Vec<decltype(d)> sums[kChains] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  int64_t i = 0;
  while (i + kChains * rows_at_once + kLanes<T> <= product.depth) {
#pragma GCC unroll 4
    for (auto& sum : sums) {
      sum = hn::MulAdd(hn::TableLookupLanes(hn::LoadU(d, a + i), spread), hn::LoadU(d, b + i * cols), sum);
      i += rows_at_once;
    }
  }
  T lanes[kLanes<T>];
  hn::StoreU(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])), d, lanes);
  for (int64_t col = 0; col < cols; ++col) {
    T sum = 0;
    for (int64_t row = 0; row < rows_at_once; ++row) sum += lanes[row * cols + col];
    for (int64_t row = i; row < product.depth; ++row) sum += a[row] * b[row * cols + col];
    T& out = *product.out.at(0, col);
    out = product.adds ? out + sum : sum;
  }
}

/// Inner products of up to Rows rows of `a` with Cols columns of `b`, all contiguous and at least a vector
/// long.
template <int64_t Rows, int64_t Cols, typename T>
HWY_NOINLINE void multiply_lines(const Product<T>& product) {
  const hn::ScalableTag<T> d;
  const T* a[Rows];
  hn::Vec<decltype(d)> sums[Rows][Cols];
#pragma GCC unroll 4
  for (int64_t row = 0; row < Rows; ++row) {
    a[row] = product.a.at(std::min(row, product.rows - 1), 0);
#pragma GCC unroll 4
    for (int64_t col = 0; col < Cols; ++col) sums[row][col] = hn::Zero(d);
  }
  // Short rows are fetched a group ahead. A group of long ones would overflow the first-level cache.
  const bool is_long = product.depth * int64_t{sizeof(T)} > 4096;
  const uintptr_t ahead = is_long ? 1024 : static_cast<uintptr_t>(Rows * product.a.row_step) * sizeof(T);
  const auto add_step = [&](int64_t i, const auto& load) HWY_ATTR __attribute__((always_inline)) {
    hn::Vec<decltype(d)> down[Cols];
#pragma GCC unroll 4
    for (int64_t col = 0; col < Cols; ++col) down[col] = load(product.b.at(0, col) + i);
#pragma GCC unroll 4
    for (int64_t row = 0; row < Rows; ++row) {
      const auto along = load(a[row] + i);
      kernels::prefetch(reinterpret_cast<uintptr_t>(a[row] + i) + ahead);
#pragma GCC unroll 4
      for (int64_t col = 0; col < Cols; ++col) sums[row][col] = hn::MulAdd(along, down[col], sums[row][col]);
    }
  };
  int64_t i = 0;
  for (; i + kLanes<T> <= product.depth; i += kLanes<T>) {
    add_step(i, [&](const T* from) HWY_ATTR { return hn::LoadU(d, from); });
  }
  if (i < product.depth) {
    // The last vector overlaps the one before, whose lanes count as zeros.
    const auto seen = hn::FirstN(d, static_cast<size_t>(i + kLanes<T> - product.depth));
    add_step(product.depth - kLanes<T>,
             [&](const T* from) HWY_ATTR { return hn::IfThenZeroElse(seen, hn::LoadU(d, from)); });
  }
#pragma GCC unroll 4
  for (int64_t row = 0; row < Rows; ++row) {
    if (row >= product.rows) continue;
#pragma GCC unroll 4
    for (int64_t col = 0; col < Cols; ++col) {
      T& out = *product.out.at(row, col);
      const T sum = hn::GetLane(hn::SumOfLanes(d, sums[row][col]));
      out = product.adds ? out + sum : sum;
    }
  }
}

}  // namespace tadpole::blas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
