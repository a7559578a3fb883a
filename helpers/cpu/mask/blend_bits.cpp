#include "helpers/cpu/mask/blend_bits.h"

#include "helpers/cpu/simd/dispatch.h"
#include "helpers/cpu/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "helpers/cpu/mask/blend_bits.cpp"
#include <hwy/foreach_target.h>

#include "helpers/cpu/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {
namespace {

constexpr uintptr_t kBytesAhead = 2048;

/// The lanes that the bits from `position` on choose.
template <class D>
HWY_INLINE hn::Mask<D> mask_at(D d, const uint8_t* bits, uint64_t position) {
  uint64_t word = 0;
  std::memcpy(&word, bits + position / 8, sizeof(word));
  word >>= position % 8;
  if constexpr (kLanesOf<D> == 64) word |= uint64_t{bits[position / 8 + 8]} << 1 << (63 - position % 8);
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&word));
}

/// It is written out, because write_row's narrow vectors would treble its size in a selective build. Choosing
/// twice gives the same element, so the ends may overlap the rest even where the output is an input.
template <typename T>
void blend_bits(const Run& shared_run, const Rows& shared_rows) {
  const Run run = shared_run;  // the stores cannot change a copy
  const Rows rows = shared_rows;
  const hn::ScalableTag<T> d;
  const auto* bits = as<uint8_t>(run.in[0].data);
  const int64_t last = run.count - kLanes<T>;
  const bool stream = run.stream && TADPOLE_HAS_VECTORS && run.count * int64_t{sizeof(T)} >= kMinStreamedRow;
  RowReader<T> x_rows(run, rows, 1);
  RowReader<T> y_rows(run, rows, 2);
  for (int64_t row = 0; row < rows.count; ++row) {
    T* out = as<T>(run.out + row * rows.out_step);
    const RunInput x = x_rows[row];
    const RunInput y = y_rows[row];
    const int64_t first = row * run.count;
    if (last < 0) {
#pragma GCC unroll 1
      for (int64_t i = 0; i < run.count; ++i)
        out[i] = *((bits[(first + i) / 8] >> (first + i) % 8 & 1) != 0 ? x.at<T>(i) : y.at<T>(i));
      continue;
    }
    const auto chosen = [=](int64_t i) HWY_ATTR {
      return hn::IfThenElse(mask_at(d, bits, static_cast<uint64_t>(first + i)), hn::LoadU(d, x.at<T>(i)),
                            hn::LoadU(d, y.at<T>(i)));
    };
    auto i = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(out) / sizeof(T) % kLanes<T>);
    if (i != 0) hn::StoreU(chosen(0), d, out);
    if (stream) {
      for (; i <= last; i += kLanes<T>) {
        prefetch(reinterpret_cast<uintptr_t>(x.at<T>(i)) + kBytesAhead);
        prefetch(reinterpret_cast<uintptr_t>(y.at<T>(i)) + kBytesAhead);
        hn::Stream(chosen(i), d, out + i);
      }
    }
    for (; i <= last; i += kLanes<T>) hn::Store(chosen(i), d, out + i);
    if (i < run.count) hn::StoreU(chosen(last), d, out + last);
  }
}

RowsKernel pick_blend_bits(int64_t width) {
  return pick_by_width(width, []<typename T>(T) { return RowsKernel{blend_bits<T>, kMinVectorRow<T>}; });
}

}  // namespace
}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tadpole::kernels {

HWY_EXPORT(pick_blend_bits);

RowsKernel blend_bits_kernel(int64_t width) {
  return TADPOLE_DISPATCH(pick_blend_bits)(width);
}

}  // namespace tadpole::kernels
#endif
