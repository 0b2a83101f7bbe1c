#include "io/deflate/adler.h"

#include <isa-l/igzip_lib.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>

/* No lane overflows within a block. */
enum { MODULUS = 65521, VECTOR = 32, BLOCK = 512 * VECTOR };

PT_TARGET_AVX2 PT_INLINE uint64_t sum_lanes(__m256i vector) {
    uint32_t lanes[8];
    uint64_t sum = 0;
    _mm256_storeu_si256((__m256i *)lanes, vector);
    for (size_t i = 0; i < PT_COUNT(lanes); i++)
        sum += lanes[i];
    return sum;
}

/* The high half counts each byte once for every byte from there to the end. */
PT_TARGET_AVX2 static uint32_t add_block(uint32_t adler, const uint8_t *data, size_t bytes) {
    __m256i weights = _mm256_set_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18,
                                      19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32);
    __m256i zero = _mm256_setzero_si256(), sums = zero, earlier_sums = zero, weighted = zero;
    for (size_t i = 0; i < bytes; i += VECTOR) {
        __m256i next = _mm256_loadu_si256((const __m256i *)(data + i));
        earlier_sums = _mm256_add_epi32(earlier_sums, sums);
        sums = _mm256_add_epi32(sums, _mm256_sad_epu8(next, zero));
        weighted = _mm256_add_epi32(
            weighted, _mm256_madd_epi16(_mm256_maddubs_epi16(next, weights), _mm256_set1_epi16(1)));
    }
    uint64_t low = adler & 0xffff;
    uint64_t high =
        (adler >> 16) + low * bytes + VECTOR * sum_lanes(earlier_sums) + sum_lanes(weighted);
    return high % MODULUS << 16 | (low + sum_lanes(sums)) % MODULUS;
}
#endif

uint32_t pt_adler32(uint32_t adler, const uint8_t *data, size_t bytes) {
#if PT_X86
    while (bytes >= VECTOR && pt_simd_level() >= PT_SIMD_AVX2) {
        size_t count = pt_min(bytes - bytes % VECTOR, BLOCK);
        adler = add_block(adler, data, count);
        data += count;
        bytes -= count;
    }
#endif
    return isal_adler32(adler, data, bytes);
}
