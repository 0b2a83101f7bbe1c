/* Transposing in the registers of AVX2. Include it under `#if PT_X86`. */
#ifndef PT_BASE_TRANSPOSE_H
#define PT_BASE_TRANSPOSE_H

#include <immintrin.h>

#include "base/simd.h"

/* Transposes 8 x 8 numbers of 16 bits in each half of the vectors. */
PT_TARGET_AVX2 PT_INLINE void pt_transpose_words(__m256i lines[8]) {
#pragma GCC unroll 3
    for (int round = 0; round < 3; round++) {
        __m256i mixed[8];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi16(lines[i], lines[i + 4]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi16(lines[i], lines[i + 4]);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            lines[i] = mixed[i];
    }
}

#endif
