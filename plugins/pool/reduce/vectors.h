/* The ranks of shared/pool.h, on vectors of AVX2. For x86 only. */
#ifndef PT_POOL_VECTORS_H
#define PT_POOL_VECTORS_H

#include <immintrin.h>

#include "base/simd.h"
#include "shared/portable.h"

#define VECTOR 32
#define HALF 16

#define AVX2_INLINE PT_TARGET_AVX2 PT_INLINE

/* Without this the compiler loads all rows before it adds any, and runs out of registers. */
#define KEEP_IN_REGISTER(vector) __asm__("" : "+x"(vector))

AVX2_INLINE __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

AVX2_INLINE __m256i larger(size_t bytes, __m256i a, __m256i b) {
    return bytes == 1   ? _mm256_max_epu8(a, b)
           : bytes == 2 ? _mm256_max_epu16(a, b)
                        : _mm256_max_epu32(a, b);
}

/* These two mirror pt_rank_of_f32 and pt_f32_of_rank. */
AVX2_INLINE __m256i rank_of(bool is_float, __m256i flip, __m256i v) {
    if (!is_float)
        return v ^ flip;
    __m256i key = v ^ (_mm256_srai_epi32(v, 31) | _mm256_set1_epi32(INT32_MIN));
    __m256i is_nan =
        _mm256_cmpgt_epi32(v & _mm256_set1_epi32(INT32_MAX), _mm256_set1_epi32(0x7f800000));
    return ~is_nan & (key ^ flip);
}

AVX2_INLINE __m256i sample_of(bool is_float, __m256i flip, __m256i rank) {
    __m256i key = rank ^ flip;
    if (!is_float)
        return key;
    return _mm256_blendv_epi8(key ^ (_mm256_srai_epi32(~key, 31) | _mm256_set1_epi32(INT32_MIN)),
                              _mm256_set1_epi32(PT_NAN_BITS),
                              _mm256_cmpeq_epi32(rank, _mm256_setzero_si256()));
}

#endif
