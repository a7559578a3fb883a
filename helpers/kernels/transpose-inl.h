// Transposes a square of vectors in registers.
#if defined(TADPOLE_KERNELS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_TRANSPOSE_INL_H
#undef TADPOLE_KERNELS_TRANSPOSE_INL_H
#else
#define TADPOLE_KERNELS_TRANSPOSE_INL_H
#endif

#include "helpers/kernels/vectors-inl.h"

#if TADPOLE_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// `rows` holds one vector for each lane of D. A perfect shuffle of all the elements, or its inverse, rotates
/// the bits of their indices by one, so log2(lanes) of them swap row and column.
template <class D>
HWY_INLINE void transpose_square(D d, hn::Vec<D>* rows) {
  constexpr int64_t kSide = kLanesOf<D>;
#pragma GCC unroll 4
  for (int64_t round = 1; round < kSide; round *= 2) {
    hn::Vec<D> next[kSide];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      if constexpr (kSide * sizeof(hn::TFromD<D>) <= 16) {
        next[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kSide / 2]);
        next[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kSide / 2]);
      } else {
        next[i] = hn::ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
        next[i + kSide / 2] = hn::ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
      }
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) rows[i] = next[i];
  }
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
