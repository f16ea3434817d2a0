// The instruction sets that loops are compiled for. Comes before any Highway header.
//
// Each one costs compile time, so x86 has AVX-512, AVX2 and the compiler's baseline, and other
// processors have their baseline. Vectors must have a length that is known when compiling.
#pragma once

#include <hwy/detect_compiler_arch.h>

#define TRINE_UNUSED_TARGETS                                                                       \
  (HWY_AVX10_2 | HWY_AVX3_SPR | HWY_AVX3_ZEN4 | HWY_AVX3_DL | HWY_SSE4 | HWY_SSSE3 | HWY_ALL_SVE | \
   HWY_NEON_BF16 | HWY_NEON | HWY_RVV)

#ifdef TRINE_WITHOUT_AVX512
#define HWY_DISABLED_TARGETS (TRINE_UNUSED_TARGETS | HWY_AVX3)
#else
#define HWY_DISABLED_TARGETS TRINE_UNUSED_TARGETS
#endif

// GCC 12 takes the undefined vectors in its own AVX-512 header for mistakes.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
