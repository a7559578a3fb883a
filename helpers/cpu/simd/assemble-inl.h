// Makes vectors of elements that lie anywhere. Gather instructions are no faster than plain loads, and on
// many CPUs much slower; the gain is in the wide stores, of which more bytes can wait for the cache.
#if defined(TADPOLE_KERNELS_ASSEMBLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TADPOLE_KERNELS_ASSEMBLE_INL_H
#undef TADPOLE_KERNELS_ASSEMBLE_INL_H
#else
#define TADPOLE_KERNELS_ASSEMBLE_INL_H
#endif

#include "helpers/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tadpole::kernels::HWY_NAMESPACE {

/// No more lanes than there are registers for their addresses.
template <typename T>
using AssembledTag = hn::CappedTag<T, sizeof(T) == 8 ? 4 : 8>;

template <typename T, typename Load, size_t... Lane>
HWY_INLINE auto assemble(const Load& load, std::index_sequence<Lane...> /*lanes*/) {
  // An array would go through memory.
  using Lanes [[gnu::vector_size(sizeof...(Lane) * sizeof(T))]] = T;
  const Lanes lanes{load(int64_t{Lane})...};
  return hn::LoadU(AssembledTag<T>(), reinterpret_cast<const T*>(&lanes));
}

/// Lane n is load(n).
template <typename T, typename Load>
HWY_INLINE auto assemble(const Load& load) {
  return assemble<T>(load, std::make_index_sequence<kLanesOf<AssembledTag<T>>>());
}

}  // namespace tadpole::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
