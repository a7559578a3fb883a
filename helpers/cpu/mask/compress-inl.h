// Moves the chosen lanes of a vector to its front.
#if defined(TADPOLE_KERNELS_COMPRESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_COMPRESS_INL_H
#undef TADPOLE_KERNELS_COMPRESS_INL_H
#else
#define TADPOLE_KERNELS_COMPRESS_INL_H
#endif

#include "helpers/cpu/simd/partition_table.h"
#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// The widest vector of unsigned T that compress_lanes takes.
template <typename T>
using CompressTag = hn::CappedTag<T, TADPOLE_HAS_AVX512 ? 16 : 8>;

/// Always in a register: the form that compresses into memory is very slow on Zen 4. Without AVX-512 it uses
/// kPartitionTable, because Highway 1.0.3 copies its own tables to the stack on each call.
template <class D>
HWY_INLINE hn::Vec<D> compress_lanes([[maybe_unused]] D d, hn::Vec<D> values,
                                     [[maybe_unused]] uint64_t bits) {
  using T [[maybe_unused]] = hn::TFromD<D>;
#if TADPOLE_HAS_AVX512
  // Merging, not zeroing: on Zen the zeroing form waits for the old value of its destination.
  if constexpr (sizeof(T) == 8) {
    return hn::Vec<D>{_mm512_mask_compress_epi64(values.raw, static_cast<__mmask8>(bits), values.raw)};
  } else if constexpr (sizeof(T) == 4) {
    return hn::Vec<D>{_mm512_mask_compress_epi32(values.raw, static_cast<__mmask16>(bits), values.raw)};
  } else {
    const hn::Rebind<uint32_t, D> wide;
    return hn::TruncateTo(d, compress_lanes(wide, hn::PromoteTo(wide, values), bits));
  }
#elif TADPOLE_HAS_VECTORS
  const auto lanes = load_widened(d, kPartitionTable[bits].data());
  if constexpr (sizeof(T) == 1) {
    return hn::TableLookupBytes(values, lanes);
  } else if constexpr (sizeof(T) == 2) {
    return hn::TableLookupBytes(values, hn::Add(hn::Mul(lanes, hn::Set(d, 0x0202)), hn::Set(d, 0x0100)));
  } else {
    return hn::TableLookupLanes(values, hn::IndicesFromVec(d, lanes));
  }
#else
  return values;
#endif
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
