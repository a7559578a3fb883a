#include "helpers/cpu/loop/copy_rectangle.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/loop/copy_rectangle.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/rows-inl.h"
#include "helpers/cpu/simd/short_rows-inl.h"
#include "helpers/cpu/simd/transposed_copy-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
void copy_rectangle(Plane to, Plane from, int64_t rows, int64_t cols, bool stream);

template <typename T>
void copy_elements(Plane to, Plane from, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) {
    std::byte* out = to.at(row, 0);
    const std::byte* in = from.at(row, 0);
#pragma GCC unroll 4
    for (int64_t col = 0; col < cols; ++col)
      *as<T>(out + col * to.col_step) = *as<T>(in + col * from.col_step);
  }
}

void copy_rows(Plane to, Plane from, int64_t rows, int64_t bytes, bool stream) {
  if (stream && bytes >= kMinStreamedRow) {
    for (int64_t row = 0; row < rows; ++row) stream_bytes(to.at(row, 0), from.at(row, 0), bytes);
    return;
  }
  with_row_copy(bytes, [=](auto copy) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row) copy(to.at(row, 0), from.at(row, 0));
  });
}

#if TADPOLE_HAS_VECTORS

/// Each row is one repeated value.
template <typename T>
void fill_rows(Plane to, Plane from, int64_t rows, int64_t cols, bool stream) {
  const hn::CappedTag<T, 32 / sizeof(T)> narrow;
  constexpr int64_t kNarrow = kLanesOf<decltype(narrow)>;
  int64_t row = 0;
  if (cols <= 4 * kNarrow && to.row_step == cols * int64_t{sizeof(T)}) {
    // Whole stores only: what spills over is overwritten by the rows after it.
    for (const int64_t safe_rows = rows - (kNarrow + cols - 1) / cols; row < safe_rows; ++row) {
      const auto value = hn::Set(narrow, *as<T>(from.at(row, 0)));
      T* out = as<T>(to.at(row, 0));
      hn::StoreU(value, narrow, out);
      if (cols <= kNarrow) continue;
      for (int64_t i = kNarrow; i < cols; i += kNarrow) hn::StoreU(value, narrow, out + i);
    }
  }
  for (; row < rows; ++row) {
    const T value = *as<T>(from.at(row, 0));
    write_row</*Batched=*/false>(as<T>(to.at(row, 0)), cols, stream,
                                 [=](auto d, int64_t) HWY_ATTR { return hn::Set(d, value); });
  }
}

template <class D>
HWY_INLINE hn::Vec<D> reversed(D d, hn::Vec<D> values) {
  using T = hn::TFromD<D>;
  if constexpr (sizeof(T) >= 4) {
    return hn::Reverse(d, values);
  } else {
    // Highway 1.0.3 cannot reverse bytes. Each word is turned round in itself, and then the words are.
    const hn::Repartition<uint64_t, D> words;
    const hn::Repartition<uint8_t, D> bytes;
    const auto order =
        hn::Xor(hn::And(hn::Iota(bytes, 0), hn::Set(bytes, 15)), hn::Set(bytes, 8 - sizeof(T)));
    const auto turned = hn::TableLookupBytes(hn::BitCast(bytes, values), order);
    return hn::BitCast(d, hn::Reverse(words, hn::BitCast(words, turned)));
  }
}

/// Vector copies of rows that are read backwards or at every other element. Returns false if they are too
/// short.
template <class D>
bool copy_reversed_or_alternate(D d, Plane to, Plane from, int64_t rows, int64_t cols) {
  using T = hn::TFromD<D>;
  constexpr int64_t kStep = kLanesOf<D>;
  constexpr int64_t kWidth = sizeof(T);
  if (cols < kStep + (from.col_step > 0 ? 1 : 0)) {
    if constexpr (kStep * kWidth > 16) return copy_reversed_or_alternate(hn::Half<D>(), to, from, rows, cols);
    return false;
  }
  // The hardware does not foresee jumps between rows.
  constexpr int64_t kBytesAhead = 4096;
  const int64_t row_bytes = cols * std::abs(from.col_step);
  const auto ahead = static_cast<uintptr_t>(row_bytes < 2 * kBytesAhead
                                                ? std::min(rows, kBytesAhead / row_bytes + 1) * from.row_step
                                                : (from.col_step > 0 ? kBytesAhead : -kBytesAhead));
  const int64_t last = cols - kStep;
  for (int64_t row = 0; row < rows; ++row) {
    T* out = as<T>(to.at(row, 0));
    const T* in = as<T>(from.at(row, 0));
    if (from.col_step > 0) {
      for (int64_t i = 0; i < last; i += kStep) {
        prefetch(reinterpret_cast<uintptr_t>(in + 2 * i) + ahead);
        hn::StoreU(hn::ConcatEven(d, hn::LoadU(d, in + 2 * i + kStep), hn::LoadU(d, in + 2 * i)), d, out + i);
      }
      // The last pair starts one element early, so that it ends with the row.
      const T* pair = in + 2 * last - 1;
      prefetch(reinterpret_cast<uintptr_t>(pair + kStep) + ahead);
      hn::StoreU(hn::ConcatOdd(d, hn::LoadU(d, pair + kStep), hn::LoadU(d, pair)), d, out + last);
    } else {
      const auto copy = [=](int64_t i) HWY_ATTR {
        prefetch(reinterpret_cast<uintptr_t>(in - i) + ahead);
        hn::StoreU(reversed(d, hn::LoadU(d, in - i - (kStep - 1))), d, out + i);
      };
      for (int64_t i = 0; i < last; i += kStep) copy(i);
      copy(last);
    }
  }
  return true;
}

/// 2 to 4 columns, each contiguous, become packed rows.
template <typename T>
void interleave(T* out, Plane from, int64_t rows, int64_t cols) {
  const hn::ScalableTag<T> d;
  overlapping_steps<kLanes<T>>(rows, [&](int64_t row) HWY_ATTR {
    const auto column = [&](int64_t col) HWY_ATTR { return hn::LoadU(d, as<T>(from.at(row, col))); };
    if (cols == 2) return hn::StoreInterleaved2(column(0), column(1), d, out + 2 * row);
    if (cols == 3) return hn::StoreInterleaved3(column(0), column(1), column(2), d, out + 3 * row);
    hn::StoreInterleaved4(column(0), column(1), column(2), column(3), d, out + 4 * row);
  });
}

/// Packed columns of 2 to 4 elements become contiguous rows.
template <typename T>
void deinterleave(Plane to, const T* in, int64_t rows, int64_t cols) {
  const hn::ScalableTag<T> d;
  overlapping_steps<kLanes<T>>(cols, [&](int64_t col) HWY_ATTR {
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    if (rows == 2) hn::LoadInterleaved2(d, in + 2 * col, a, b);
    if (rows == 3) hn::LoadInterleaved3(d, in + 3 * col, a, b, c);
    if (rows == 4) hn::LoadInterleaved4(d, in + 4 * col, a, b, c, e);
    hn::StoreU(a, d, as<T>(to.at(0, col)));
    hn::StoreU(b, d, as<T>(to.at(1, col)));
    if (rows > 2) hn::StoreU(c, d, as<T>(to.at(2, col)));
    if (rows > 3) hn::StoreU(e, d, as<T>(to.at(3, col)));
  });
}

/// `from` runs down its columns, but with gaps or backwards. Its blocks are packed, and then transposed.
template <typename T>
HWY_NOINLINE void pack_and_transpose(Plane to, Plane from, int64_t rows, int64_t cols) {
  constexpr int64_t kWidth = sizeof(T);
  constexpr int64_t kElements = 8192 / kWidth;
  alignas(64) std::byte buffer[kElements * kWidth];
  const int64_t block_cols = std::min<int64_t>(cols, 32);
  const int64_t block_rows = kElements / block_cols;
  const Plane packed{buffer, kWidth, block_rows * kWidth};
  for (int64_t col = 0; col < cols; col += block_cols) {
    for (int64_t row = 0; row < rows; row += block_rows) {
      const int64_t height = std::min(block_rows, rows - row);
      const int64_t width = std::min(block_cols, cols - col);
      copy_rectangle<T>(packed, from.from(row, col), height, width, false);
      copy_rectangle<T>(to.from(row, col), packed, height, width, false);
    }
  }
}

/// `to` is contiguous along its rows and `from` is not. Returns false if no vector path applies.
template <typename T>
bool copy_with_vectors(Plane to, Plane from, int64_t rows, int64_t cols, bool stream) {
  constexpr int64_t kWidth = sizeof(T);
  if (from.row_step == kWidth && cols <= 4 && rows >= kLanes<T> && to.row_step == cols * kWidth) {
    interleave(as<T>(to.data), from, rows, cols);
    return true;
  }
  if (from.col_step == 0) {
    fill_rows<T>(to, from, rows, cols, stream);
    return true;
  }
  if (from.row_step == -kWidth && cols > 4) {
    to = {to.at(rows - 1, 0), -to.row_step, kWidth};
    from = {from.at(rows - 1, 0), kWidth, from.col_step};
  }
  const bool runs_down = from.row_step != 0 && std::abs(from.row_step) < std::abs(from.col_step);
  if (runs_down && from.row_step != kWidth && rows >= 32) {
    pack_and_transpose<T>(to, from, rows, cols);
    return true;
  }
  if (from.row_step == kWidth && rows > 1) {
    if (rows <= 4 && cols >= kLanes<T> && from.col_step == rows * kWidth) {
      deinterleave(to, as<T>(from.data), rows, cols);
      return true;
    }
    if (copy_transposed<T>(to, from, rows, cols)) return true;
  }
  return (from.col_step == -kWidth || from.col_step == 2 * kWidth) &&
         copy_reversed_or_alternate(hn::ScalableTag<T>(), to, from, rows, cols);
}

/// Long rows with a small step, each as a column of one-element rows. Returns false if they are not such.
template <typename T>
bool copy_close_elements(Plane to, Plane from, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t done = shuffle_rows(to.at(row, 0), {from.at(row, 0), from.col_step, 0}, cols, 1, sizeof(T));
    if (done == 0) return false;
    if (done < cols) copy_elements<T>(to.from(row, done), from.from(row, done), 1, cols - done);
  }
  return true;
}

#endif

template <typename T>
void copy_rectangle(Plane to, Plane from, int64_t rows, int64_t cols, bool stream) {
  constexpr int64_t kWidth = sizeof(T);
  const auto flip = [&] {
    std::swap(to.row_step, to.col_step);
    std::swap(from.row_step, from.col_step);
    std::swap(rows, cols);
  };
  if (cols == 1 || (rows > 1 && to.col_step != kWidth && to.row_step == kWidth)) flip();
  if (rows > 1 && to.row_step == cols * to.col_step && from.row_step == cols * from.col_step) {
    cols *= std::exchange(rows, 1);
  }
  if (to.col_step == kWidth && cols > 1) {
#if TADPOLE_HAS_VECTORS
    if (to.row_step == cols * kWidth) {
      const int64_t done = shuffle_rows(to.data, from, rows, cols, kWidth);
      if ((rows -= done) == 0) return;
      to = to.from(done, 0);
      from = from.from(done, 0);
    }
#endif
    if (from.col_step == kWidth) return copy_rows(to, from, rows, cols * kWidth, stream);
#if TADPOLE_HAS_VECTORS
    if (copy_with_vectors<T>(to, from, rows, cols, stream)) return;
    if (kWidth <= 2 && copy_close_elements<T>(to, from, rows, cols)) return;
#endif
  }
  if (cols >= 8 || rows <= cols) return copy_elements<T>(to, from, rows, cols);
  // Short rows go a column at a time, only as many as stay in the first-level cache between columns.
  constexpr int64_t kStretch = 128;
  flip();
  for (int64_t col = 0; col < cols; col += kStretch)
    copy_elements<T>(to.from(0, col), from.from(0, col), rows, std::min(kStretch, cols - col));
}

CopyRectangle pick_copy_rectangle(int64_t width) {
  return pick_by_width(width, []<typename T>(T) -> CopyRectangle { return copy_rectangle<T>; });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_copy_rectangle);

CopyRectangle copy_rectangle_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_copy_rectangle)(width);
}

}  // namespace tadpole::kernels
#endif
