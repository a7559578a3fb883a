// Copies a rectangle that is contiguous down its columns to one that is contiguous along its rows.
#if defined(TADPOLE_KERNELS_TRANSPOSED_COPY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_TRANSPOSED_COPY_INL_H
#undef TADPOLE_KERNELS_TRANSPOSED_COPY_INL_H
#else
#define TADPOLE_KERNELS_TRANSPOSED_COPY_INL_H
#endif

#include "helpers/cpu/loop/copy_rectangle.h"
#include "helpers/cpu/simd/prefetch.h"
#include "helpers/cpu/simd/vectors-inl.h"

#if TADPOLE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Covers [0, count) with whole steps, the last of which may overlap the one before.
template <int64_t Step, typename Body>
HWY_INLINE void overlapping_steps(int64_t count, const Body& body) {
  for (int64_t i = 0; i < count; i += Step) body(std::min(i, count - Step));
}

/// Shuffles across 16-byte blocks are slow, so a patch is one or two squares side by side, a block each.
template <class D>
inline constexpr int64_t kPatchRows = std::min<int64_t>(kLanesOf<D>, 16 / sizeof(hn::TFromD<D>));

/// Transposes the square in each 16-byte block of `lines`. A perfect shuffle of a square's elements rotates
/// the bits of their indices by one, so log2(Side) of them swap row and column.
template <int64_t Side, class D>
HWY_INLINE void transpose_squares(D d, hn::Vec<D>* lines) {
#pragma GCC unroll 4
  for (int64_t round = 1; round < Side; round *= 2) {
    hn::Vec<D> next[Side];
#pragma GCC unroll 8
    for (int64_t i = 0; i < Side / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(d, lines[i], lines[i + Side / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(d, lines[i], lines[i + Side / 2]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < Side; ++i) lines[i] = next[i];
  }
}

/// kPatchRows rows of one vector.
template <class D>
HWY_INLINE void transpose_patch(D d, Plane to, Plane from) {
  using T = hn::TFromD<D>;
  constexpr int64_t kSide = kPatchRows<D>;
  hn::Vec<D> lines[kSide];
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide; ++i) {
    if constexpr (kSide == kLanesOf<D>) {
      lines[i] = hn::LoadU(d, as<T>(from.at(0, i)));
    } else {
      const hn::Half<D> half;
      lines[i] = hn::Combine(d, hn::LoadU(half, as<T>(from.at(0, kSide + i))),
                             hn::LoadU(half, as<T>(from.at(0, i))));
    }
  }
  transpose_squares<kSide>(d, lines);
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide; ++i) hn::StoreU(lines[i], d, as<T>(to.at(i, 0)));
}

/// Returns false if the rectangle is too thin for a patch of vectors of D, or of narrower ones.
template <class D>
HWY_NOINLINE bool transpose_patches(D d, Plane to, Plane from, int64_t rows, int64_t cols) {
  if (rows < kPatchRows<D> || cols < kLanesOf<D>) {
    if constexpr (kLanesOf < D >> 4) return transpose_patches(hn::Half<D>(), to, from, rows, cols);
    return false;
  }
  to.col_step = from.row_step = sizeof(hn::TFromD<D>);
  // Of a few long rows, whole cache lines are written at once.
  const int64_t strip = std::min(cols, rows < cols ? 2 * kLanesOf<D> : kLanesOf<D>);
  for (int64_t next = 0; next < cols; next += strip) {
    const int64_t first = std::min(next, cols - strip);
    overlapping_steps<kPatchRows<D>>(rows, [=](int64_t row) HWY_ATTR {
      overlapping_steps<kLanesOf<D>>(strip, [=](int64_t col) HWY_ATTR {
        transpose_patch(d, to.from(row, first + col), from.from(row, first + col));
      });
    });
  }
  return true;
}

/// Asks for `Count` elements, each `step` bytes after the last. A long burst of requests would be dropped, so
/// the loops spread them over their patches.
template <int64_t Count>
HWY_INLINE void prefetch_across(const std::byte* base, int64_t offset, int64_t step) {
#pragma GCC unroll 16
  for (int64_t i = 0; i < Count; ++i)
    prefetch(reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(offset + i * step));
}

/// Goes down one strip of columns after another, fetching those ahead.
template <class D>
HWY_NOINLINE void transpose_strips(D d, Plane to, Plane from, int64_t rows, int64_t cols) {
  constexpr int64_t kWidth = sizeof(hn::TFromD<D>);
  constexpr int64_t kStrip = kLanesOf<D>;
  constexpr int64_t kShare = (kStrip + 3) / 4;  // four patches read a cache line of each column
  const int64_t ahead = std::max<int64_t>(16, kStrip) * from.col_step;
  to.col_step = from.row_step = kWidth;
  overlapping_steps<kStrip>(cols, [=](int64_t col) HWY_ATTR {
    overlapping_steps<kPatchRows<D>>(rows, [=](int64_t row) HWY_ATTR {
      const auto down = static_cast<uint64_t>(row * kWidth);
      const auto line = static_cast<int64_t>(down / 64);
      const auto turn = static_cast<int64_t>(down / 16 % 4);
      prefetch_across<kShare>(from.at(0, col), ahead + turn * kShare * from.col_step + 64 * line,
                              from.col_step);
      if (col * kWidth % 64 < kStrip * kWidth)
        prefetch_across<kPatchRows<D>>(to.at(row, col), 128, to.row_step);
      transpose_patch(d, to.from(row, col), from.from(row, col));
    });
    prefetch_across<kStrip>(from.at(rows - 1, col), ahead, from.col_step);
  });
}

/// Copies a cache line of each column to a buffer first, and writes whole lines. That suits lines which lie
/// apart by a power of two, of which the first-level cache holds only a few at a time.
template <class D>
HWY_NOINLINE void transpose_blocks(D d, Plane to, Plane from, int64_t rows, int64_t cols) {
  constexpr int64_t kWidth = sizeof(hn::TFromD<D>);
  constexpr int64_t kSide = 64 / kWidth;
  constexpr int64_t kBand = kPatchRows<D>;
  const hn::ScalableTag<uint8_t> bytes;
  to.col_step = from.row_step = kWidth;
  overlapping_steps<kSide>(cols, [=](int64_t col) HWY_ATTR {
    overlapping_steps<kSide>(rows, [=](int64_t row) HWY_ATTR {
      alignas(64) std::byte block[kSide * 64];
#pragma GCC unroll 4
      for (int64_t i = 0; i < kSide; ++i) {
        for (int64_t part = 0; part < 64; part += kLanes<uint8_t>) {
          hn::Store(hn::LoadU(bytes, as<uint8_t>(from.at(row, col + i)) + part), bytes,
                    as<uint8_t>(block) + 64 * i + part);
        }
      }
      const Plane staged{block, kWidth, 64};
#pragma GCC unroll 1
      for (int64_t band = 0; band < kSide; band += kBand) {
        prefetch_across<kBand>(from.at(row, col + band), kSide * from.col_step, from.col_step);
        prefetch_across<kBand>(to.at(row + band, col), 64, to.row_step);
#pragma GCC unroll 1
        for (int64_t across = 0; across < kSide; across += kLanesOf<D>)
          transpose_patch(d, to.from(row + band, col + across), staged.from(band, across));
      }
    });
  });
}

/// Returns false if the rectangle is too thin for vectors.
template <typename T>
bool copy_transposed(Plane to, Plane from, int64_t rows, int64_t cols) {
  constexpr int64_t kSide = 64 / sizeof(T);
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  if (rows < kSide || cols < 2 * kSide) return transpose_patches(d, to, from, rows, cols);
  if (to.row_step % 1024 == 0 || (sizeof(T) <= 2 && from.col_step % 256 == 0)) {
    transpose_blocks(d, to, from, rows, cols);
  } else {
    transpose_strips(d, to, from, rows, cols);
  }
  return true;
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
