/* From pixels to quantized coefficients, with AVX2, in the integer arithmetic that libjpeg uses.
 * Two blocks lie side by side in eight vectors, one in each half. */
#ifndef PT_IO_JPEG_TRANSFORM_H
#define PT_IO_JPEG_TRANSFORM_H

#include "base/transpose.h"

#define PT_JPEG_INLINE PT_TARGET_AVX2 PT_INLINE

typedef struct pt_block_pair {
    __m256i rows[8];
} pt_block_pair;

/* Pairs of 16-bit numbers, or the 32-bit sums that come of them, for a whole vector. */
typedef struct pt_wide_lanes {
    __m256i low, high;
} pt_wide_lanes;

PT_JPEG_INLINE pt_wide_lanes pt_lanes_pair(__m256i first, __m256i second) {
    return (pt_wide_lanes){_mm256_unpacklo_epi16(first, second),
                           _mm256_unpackhi_epi16(first, second)};
}

/* Adds a weighted sum of each pair. */
PT_JPEG_INLINE pt_wide_lanes pt_lanes_weigh(pt_wide_lanes sums, pt_wide_lanes pairs, int first,
                                            int second) {
    __m256i weights = _mm256_set1_epi32((int32_t)((uint32_t)second << 16 | (uint16_t)first));
    return (pt_wide_lanes){_mm256_add_epi32(sums.low, _mm256_madd_epi16(pairs.low, weights)),
                           _mm256_add_epi32(sums.high, _mm256_madd_epi16(pairs.high, weights))};
}

PT_JPEG_INLINE pt_wide_lanes pt_lanes_of(int32_t value) {
    return (pt_wide_lanes){_mm256_set1_epi32(value), _mm256_set1_epi32(value)};
}

PT_JPEG_INLINE __m256i pt_lanes_narrow(pt_wide_lanes sums, int shift) {
    return _mm256_packs_epi32(_mm256_srai_epi32(sums.low, shift),
                              _mm256_srai_epi32(sums.high, shift));
}

/* The bytes that pt_jpeg_to_ycc reads for its 16 pixels. */
#define PT_JPEG_RGB_READ 52

/* Makes Y, Cb and Cr about 0. Each is a weighted sum of R - G and B - G, apart from the G in Y. A
 * weight of one half fits 16 bits only if it is negative, so the last two are found negated. */
PT_JPEG_INLINE void pt_jpeg_to_ycc(const uint8_t *rgb, __m256i *luma, __m256i *blue, __m256i *red) {
    const __m256i outer = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 2, -1, 3, -1, 5, -1, 6, -1, 8, -1, 9, -1, 11, -1));
    const __m256i middle = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(1, -1, 1, -1, 4, -1, 4, -1, 7, -1, 7, -1, 10, -1, 10, -1));
    __m256i low = _mm256_loadu2_m128i((const __m128i *)(rgb + 24), (const __m128i *)rgb);
    __m256i high = _mm256_loadu2_m128i((const __m128i *)(rgb + 36), (const __m128i *)(rgb + 12));
    pt_wide_lanes greens = {_mm256_shuffle_epi8(low, middle), _mm256_shuffle_epi8(high, middle)};
    pt_wide_lanes pairs = {_mm256_sub_epi16(_mm256_shuffle_epi8(low, outer), greens.low),
                           _mm256_sub_epi16(_mm256_shuffle_epi8(high, outer), greens.high)};
    __m256i zero = _mm256_setzero_si256();
    *luma = _mm256_add_epi16(
        pt_lanes_narrow(greens, 16),
        pt_lanes_narrow(pt_lanes_weigh(pt_lanes_of(32768 - (128 << 16)), pairs, 19595, 7471), 16));
    *blue = _mm256_sub_epi16(
        zero, pt_lanes_narrow(pt_lanes_weigh(pt_lanes_of(32768), pairs, 11059, -32768), 16));
    *red = _mm256_sub_epi16(
        zero, pt_lanes_narrow(pt_lanes_weigh(pt_lanes_of(32768), pairs, -32768, 5329), 16));
}

/* Halves two rows of Cb and of Cr into one row of a block of each. Rounding leans down and up in
 * turn. */
PT_JPEG_INLINE __m256i pt_jpeg_subsample(const __m256i blue[2], const __m256i red[2]) {
    __m256i sums =
        _mm256_hadd_epi16(_mm256_add_epi16(blue[0], blue[1]), _mm256_add_epi16(red[0], red[1]));
    sums = _mm256_add_epi16(sums, _mm256_set1_epi32(2 << 16 | 1));
    return _mm256_permute4x64_epi64(_mm256_srai_epi16(sums, 2), _MM_SHUFFLE(3, 1, 2, 0));
}

/* For the odd frequencies. The matrix is symmetric, so it serves the inverse too. */
static const int pt_jpeg_odd_weights[4][4] = {{11363, 9633, 6437, 2260},
                                              {9633, -2259, -11362, -6436},
                                              {6437, -11362, 2261, 9633},
                                              {2260, -6436, 9633, -11363}};

/* The cosine transform of each column. The weights have 13 binary places, and are what Loeffler's
 * factorisation multiplies out to. The first pass leaves 2 places, which the second takes off. */
PT_JPEG_INLINE void pt_jpeg_cosines(__m256i rows[8], bool is_first) {
    const int shift = is_first ? 11 : 15;
    const pt_wide_lanes half = pt_lanes_of(1 << (shift - 1));
    __m256i sums[4], differences[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        sums[i] = _mm256_add_epi16(rows[i], rows[7 - i]);
        differences[i] = _mm256_sub_epi16(rows[i], rows[7 - i]);
    }
    __m256i outer = _mm256_add_epi16(sums[0], sums[3]), inner = _mm256_add_epi16(sums[1], sums[2]);
    rows[0] = _mm256_add_epi16(outer, inner);
    rows[4] = _mm256_sub_epi16(outer, inner);
#pragma GCC unroll 2
    for (int i = 0; i < 8; i += 4)
        rows[i] = is_first ? _mm256_slli_epi16(rows[i], 2)
                           : _mm256_mulhrs_epi16(rows[i], _mm256_set1_epi16(1 << 13));
    pt_wide_lanes even =
        pt_lanes_pair(_mm256_sub_epi16(sums[0], sums[3]), _mm256_sub_epi16(sums[1], sums[2]));
    rows[2] = pt_lanes_narrow(pt_lanes_weigh(half, even, 10703, 4433), shift);
    rows[6] = pt_lanes_narrow(pt_lanes_weigh(half, even, 4433, -10704), shift);
    pt_wide_lanes far = pt_lanes_pair(differences[0], differences[1]);
    pt_wide_lanes near = pt_lanes_pair(differences[2], differences[3]);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const int *weights = pt_jpeg_odd_weights[i];
        pt_wide_lanes total = pt_lanes_weigh(half, far, weights[0], weights[1]);
        rows[2 * i + 1] =
            pt_lanes_narrow(pt_lanes_weigh(total, near, weights[2], weights[3]), shift);
    }
}

/* Division by 8 times a step, rounded, as an addition and two multiplications that keep their high
 * halves. Each row of a block is there twice. */
typedef struct pt_jpeg_divisors {
    _Alignas(32) uint16_t halves[8][16], reciprocals[8][16], scales[8][16];
} pt_jpeg_divisors;

/* Exact for numbers below 2^15. */
static inline void pt_jpeg_set_divisor(pt_jpeg_divisors *divisors, int row, int lane,
                                       uint32_t step) {
    uint32_t divisor = 8 * step, bits = 32 - __builtin_clz(divisor - 1);
    divisors->halves[row][lane] = divisor / 2;
    divisors->reciprocals[row][lane] = ((1U << (15 + bits)) + divisor - 1) / divisor;
    divisors->scales[row][lane] = 1U << (17 - bits);
}

/* Stores each block's coefficients row by row, and a bit for each that is not 0. */
PT_JPEG_INLINE void pt_jpeg_transform(const pt_block_pair *samples,
                                      const pt_jpeg_divisors *divisors, int16_t coefficients[2][64],
                                      uint64_t present[2]) {
    __m256i rows[8];
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++)
        rows[row] = samples->rows[row];
    pt_transpose_words(rows);
    pt_jpeg_cosines(rows, true);
    pt_transpose_words(rows);
    pt_jpeg_cosines(rows, false);
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++) {
        __m256i size =
            _mm256_add_epi16(_mm256_abs_epi16(rows[row]), *(const __m256i *)divisors->halves[row]);
        size = _mm256_mulhi_epu16(size, *(const __m256i *)divisors->reciprocals[row]);
        size = _mm256_mulhi_epu16(size, *(const __m256i *)divisors->scales[row]);
        _mm256_storeu2_m128i((__m128i *)coefficients[1] + row, (__m128i *)coefficients[0] + row,
                             _mm256_sign_epi16(size, rows[row]));
        rows[row] = size;
    }
    uint64_t masks[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        masks[i] = (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(
            _mm256_packs_epi16(rows[2 * i], rows[2 * i + 1]), _mm256_setzero_si256()));
    const uint64_t lower = 0x0000ffff0000ffff;
    uint64_t even = masks[0] | masks[2] << 32, odd = masks[1] | masks[3] << 32;
    present[0] = (even & lower) | (odd & lower) << 16;
    present[1] = (even >> 16 & lower) | (odd & ~lower);
}

#endif
