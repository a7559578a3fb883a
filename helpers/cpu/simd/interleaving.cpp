#include "helpers/cpu/simd/interleaving.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace tadpole::kernels {

const bool kInterleavingPays = []() noexcept {
#ifdef __x86_64__
  unsigned vendor = 0;
  __get_cpuid_max(0, &vendor);
  return vendor == signature_INTEL_ebx;
#else
  return false;
#endif
}();

}  // namespace tadpole::kernels
