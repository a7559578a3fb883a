// Included before any Highway header, so that every file agrees on the targets.
#pragma once

#include <hwy/base.h>

// Each target costs build time and size. The AVX-512 variants add nothing that these kernels use, and kernels
// assume vectors of a fixed size, which rules out SVE and RVV. Bits 0 to 7 are the variants, 12 is SSSE3, 15
// to 27 are SVE and the NEON variants, and 30 to 38 are RVV.
#ifndef HWY_DISABLED_TARGETS
#if defined(__AVX512F__)
#define HWY_DISABLED_TARGETS 0
#else
#define HWY_DISABLED_TARGETS (0xFFLL | (1LL << 12) | (0x1FFFLL << 15) | (0x1FFLL << 30))
#endif
#endif
