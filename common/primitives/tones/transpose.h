/* Shuffles of floats that stay within each half of an AVX2 vector. */
#ifndef PT_PRIMITIVES_TONES_TRANSPOSE_H
#define PT_PRIMITIVES_TONES_TRANSPOSE_H

#include "base/simd.h"

#if PT_X86
#include <immintrin.h>

/* Two samples of `a`, then two of `b`. */
#define PT_PICK(a, a0, a1, b, b0, b1) _mm256_shuffle_ps(a, b, _MM_SHUFFLE(b1, b0, a1, a0))

PT_TARGET_AVX2 PT_INLINE void pt_transpose_four(__m256 v[4]) {
    __m256 low[2] = {PT_PICK(v[0], 0, 1, v[1], 0, 1), PT_PICK(v[2], 0, 1, v[3], 0, 1)};
    __m256 high[2] = {PT_PICK(v[0], 2, 3, v[1], 2, 3), PT_PICK(v[2], 2, 3, v[3], 2, 3)};
    v[0] = PT_PICK(low[0], 0, 2, low[1], 0, 2);
    v[1] = PT_PICK(low[0], 1, 3, low[1], 1, 3);
    v[2] = PT_PICK(high[0], 0, 2, high[1], 0, 2);
    v[3] = PT_PICK(high[0], 1, 3, high[1], 1, 3);
}
#endif

#endif
