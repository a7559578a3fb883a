// Rectangles whose rows are shorter than a vector: one byte shuffle makes several of them.
#if defined(TADPOLE_KERNELS_SHORT_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_SHORT_ROWS_INL_H
#undef TADPOLE_KERNELS_SHORT_ROWS_INL_H
#else
#define TADPOLE_KERNELS_SHORT_ROWS_INL_H
#endif

#include <cstdlib>

#include "helpers/cpu/loop/copy_rectangle.h"
#include "helpers/cpu/simd/vectors-inl.h"

#if TADPOLE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// Packs rows that lie so close in `from`, in any order, that a load of 16 bytes holds one or more. Returns
/// how many it packed: none if that would not pay, and never those so near the end that a load or store would
/// pass it.
HWY_NOINLINE inline int64_t shuffle_rows(std::byte* to, Plane from, int64_t rows, int64_t cols,
                                         int64_t width) {
  constexpr int64_t kWindow = 16;
  const int64_t row_bytes = cols * width;
  const int64_t pitch = std::abs(from.row_step);
  if (rows < 4 * kWindow || row_bytes > kWindow || pitch == 0 || pitch > kWindow) return 0;
  const int64_t span = (cols - 1) * std::abs(from.col_step) + width;
  if (span > kWindow) return 0;
  const int64_t group = std::min(kWindow / row_bytes, (kWindow - span) / pitch + 1);
  const bool is_one_move =
      from.col_step == 0 || (from.col_step == width && (row_bytes & (row_bytes - 1)) == 0);
  if (group == 1 && (cols == 1 || is_one_move)) return 0;

  // The window starts at a group's lowest byte, or ends at its highest if the rows run backwards.
  const int64_t start =
      std::min<int64_t>(0, (cols - 1) * from.col_step) + (from.row_step < 0 ? span - kWindow : 0);
  alignas(kWindow) uint8_t places[kWindow] = {};
  for (int64_t i = 0, row = 0, col = 0, byte = 0; i < kWindow && row < group; ++i) {
    places[i] = static_cast<uint8_t>(row * from.row_step + col * from.col_step + byte - start);
    if (++byte < width) continue;
    byte = 0;
    if (++col < cols) continue;
    col = 0;
    ++row;
  }

  const hn::FixedTag<uint8_t, kWindow> d;
  const auto order = hn::Load(d, places);
  const int64_t reach = std::max((kWindow - 1) / row_bytes, (kWindow - span + pitch - 1) / pitch);
  const int64_t groups = (rows - reach - 1) / group + 1;
  const auto* in = as<uint8_t>(from.data) + start;
  const int64_t in_step = group * from.row_step;
#pragma GCC unroll 4
  for (int64_t n = 0; n < groups; ++n) {
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, in + n * in_step), order), d,
               as<uint8_t>(to) + n * (group * row_bytes));
  }
  return groups * group;
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
