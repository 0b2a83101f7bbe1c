/* From pixels to quantized coefficients, with AVX2, in the integer arithmetic that libjpeg uses.
 * Two blocks lie side by side in eight vectors, one in each half. The samples of a row are in
 * folded order, 0 1 3 2 7 6 4 5, which puts side by side those that the transform weighs together.
 */
#ifndef PT_IO_JPEG_TRANSFORM_H
#define PT_IO_JPEG_TRANSFORM_H

#include <immintrin.h>
#include <string.h>

#include "base/simd.h"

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

PT_JPEG_INLINE pt_wide_lanes pt_lanes_add_words(pt_wide_lanes a, pt_wide_lanes b) {
    return (pt_wide_lanes){_mm256_add_epi16(a.low, b.low), _mm256_add_epi16(a.high, b.high)};
}

PT_JPEG_INLINE pt_wide_lanes pt_lanes_subtract_words(pt_wide_lanes a, pt_wide_lanes b) {
    return (pt_wide_lanes){_mm256_sub_epi16(a.low, b.low), _mm256_sub_epi16(a.high, b.high)};
}

/* Rounding after the numbers are narrow takes one step, and before it two. */
PT_JPEG_INLINE __m256i pt_lanes_round(pt_wide_lanes sums, int shift) {
    return _mm256_mulhrs_epi16(pt_lanes_narrow(sums, shift - 1), _mm256_set1_epi16(1 << 14));
}

#define PT_JPEG_TWICE(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

/* Makes 16 grey pixels about 0. */
PT_JPEG_INLINE __m256i pt_jpeg_from_gray(const uint8_t *gray) {
    __m128i folded =
        _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)gray),
                         _mm_setr_epi8(0, 1, 3, 2, 7, 6, 4, 5, 8, 9, 11, 10, 15, 14, 12, 13));
    return _mm256_sub_epi16(_mm256_cvtepu8_epi16(folded), _mm256_set1_epi16(128));
}

/* The bytes that pt_jpeg_to_ycc reads for its 16 pixels. */
#define PT_JPEG_RGB_READ 52

/* Makes Y, Cb and Cr about 0. Each is a weighted sum of G - R and G - B, apart from the G in Y. */
PT_JPEG_INLINE void pt_jpeg_to_ycc(const uint8_t *rgb, __m256i *luma, __m256i *blue, __m256i *red) {
    const __m256i plus_minus = _mm256_set1_epi16(-256 + 1);
    __m256i low = _mm256_loadu2_m128i((const __m128i *)(rgb + 24), (const __m128i *)rgb);
    __m256i high = _mm256_loadu2_m128i((const __m128i *)(rgb + 36), (const __m128i *)(rgb + 12));
    /* Each pixel becomes G, R, G, B. */
    low =
        _mm256_shuffle_epi8(low, PT_JPEG_TWICE(1, 0, 1, 2, 4, 3, 4, 5, 10, 9, 10, 11, 7, 6, 7, 8));
    high =
        _mm256_shuffle_epi8(high, PT_JPEG_TWICE(10, 9, 10, 11, 7, 6, 7, 8, 1, 0, 1, 2, 4, 3, 4, 5));
    pt_wide_lanes pairs = {_mm256_maddubs_epi16(low, plus_minus),
                           _mm256_maddubs_epi16(high, plus_minus)};
    __m256i first_byte = _mm256_set1_epi32(0xff);
    __m256i green =
        _mm256_packs_epi32(_mm256_and_si256(low, first_byte), _mm256_and_si256(high, first_byte));
    *luma = _mm256_add_epi16(
        green, pt_lanes_narrow(
                   pt_lanes_weigh(pt_lanes_of(32768 - (128 << 16)), pairs, -19595, -7471), 16));
    *blue = pt_lanes_narrow(pt_lanes_weigh(pt_lanes_of(32767), pairs, 11059, -32768), 16);
    *red = pt_lanes_narrow(pt_lanes_weigh(pt_lanes_of(32767), pairs, -32768, 5329), 16);
}

/* Halves two rows of Cb and of Cr into one row of a block of each. Rounding leans down and up in
 * turn. */
PT_JPEG_INLINE __m256i pt_jpeg_subsample(const __m256i blue[2], const __m256i red[2]) {
    __m256i sums =
        _mm256_hadd_epi16(_mm256_add_epi16(blue[0], blue[1]), _mm256_add_epi16(red[0], red[1]));
    sums = _mm256_add_epi16(sums, _mm256_set1_epi64x(0x0001000200020001));
    return _mm256_permutevar8x32_epi32(_mm256_srai_epi16(sums, 2),
                                       _mm256_setr_epi32(0, 1, 5, 4, 2, 3, 7, 6));
}

/* For the odd frequencies. The matrix is symmetric, so it serves the inverse too. */
static const int pt_jpeg_odd_weights[4][4] = {{11363, 9633, 6437, 2260},
                                              {9633, -2259, -11362, -6436},
                                              {6437, -11362, 2261, 9633},
                                              {2260, -6436, 9633, -11363}};

/* Transposes 4 x 4 pairs of numbers in each half of the vectors. */
PT_JPEG_INLINE void pt_jpeg_transpose_pairs(__m256i lines[4]) {
    __m256i a = _mm256_unpacklo_epi32(lines[0], lines[1]),
            b = _mm256_unpackhi_epi32(lines[0], lines[1]);
    __m256i c = _mm256_unpacklo_epi32(lines[2], lines[3]),
            d = _mm256_unpackhi_epi32(lines[2], lines[3]);
    lines[0] = _mm256_unpacklo_epi64(a, c);
    lines[1] = _mm256_unpackhi_epi64(a, c);
    lines[2] = _mm256_unpacklo_epi64(b, d);
    lines[3] = _mm256_unpackhi_epi64(b, d);
}

/* The cosine transform of each line, which becomes a column. The weights have 13 binary places, and
 * are what Loeffler's factorisation multiplies out to. The first pass leaves 2 places, which the
 * second takes off. */
PT_JPEG_INLINE void pt_jpeg_cosines(__m256i lines[8], bool is_first) {
    const int shift = is_first ? 11 : 15;
    const pt_wide_lanes zero = pt_lanes_of(0);
    pt_jpeg_transpose_pairs(lines);
    pt_jpeg_transpose_pairs(lines + 4);
    pt_wide_lanes at_01 = {lines[0], lines[4]}, at_32 = {lines[1], lines[5]};
    pt_wide_lanes at_76 = {lines[2], lines[6]}, at_45 = {lines[3], lines[7]};
    pt_wide_lanes outer = pt_lanes_add_words(at_01, at_76),
                  far = pt_lanes_subtract_words(at_01, at_76);
    pt_wide_lanes inner = pt_lanes_add_words(at_32, at_45),
                  near = pt_lanes_subtract_words(at_32, at_45);
    pt_wide_lanes level = pt_lanes_add_words(outer, inner),
                  even = pt_lanes_subtract_words(outer, inner);
#pragma GCC unroll 2
    for (int i = 0; i < 8; i += 4) {
        int weight = is_first ? 4 : 1;
        pt_wide_lanes sums = pt_lanes_weigh(zero, level, weight, i ? -weight : weight);
        lines[i] = _mm256_packs_epi32(sums.low, sums.high);
        if (!is_first)
            lines[i] = _mm256_mulhrs_epi16(lines[i], _mm256_set1_epi16(1 << 13));
    }
    lines[2] = pt_lanes_round(pt_lanes_weigh(zero, even, 10703, 4433), shift);
    lines[6] = pt_lanes_round(pt_lanes_weigh(zero, even, 4433, -10704), shift);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const int *weights = pt_jpeg_odd_weights[i];
        pt_wide_lanes total = pt_lanes_weigh(zero, far, weights[0], weights[1]);
        lines[2 * i + 1] =
            pt_lanes_round(pt_lanes_weigh(total, near, weights[3], weights[2]), shift);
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

/* Two blocks side by side, row by row, and a bit for each coefficient that is not 0. */
typedef struct pt_jpeg_quantized {
    _Alignas(32) int16_t coefficients[8 * 16];
    uint8_t present[4][2][2]; /* by pair of rows, by block, and by row of the pair */
} pt_jpeg_quantized;

PT_JPEG_INLINE void pt_jpeg_transform(const pt_block_pair *samples,
                                      const pt_jpeg_divisors *divisors, pt_jpeg_quantized *result) {
    static const int folded[8] = {0, 1, 3, 2, 7, 6, 4, 5};
    __m256i rows[8];
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++)
        rows[row] = samples->rows[folded[row]];
    pt_jpeg_cosines(rows, true);
    pt_jpeg_cosines(rows, false);
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++) {
        __m256i size =
            _mm256_add_epi16(_mm256_abs_epi16(rows[row]), *(const __m256i *)divisors->halves[row]);
        size = _mm256_mulhi_epu16(size, *(const __m256i *)divisors->reciprocals[row]);
        size = _mm256_mulhi_epu16(size, *(const __m256i *)divisors->scales[row]);
        _mm256_store_si256((__m256i *)result->coefficients + row,
                           _mm256_sign_epi16(size, rows[row]));
        rows[row] = size;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        int mask = _mm256_movemask_epi8(_mm256_cmpgt_epi8(
            _mm256_packs_epi16(rows[2 * i], rows[2 * i + 1]), _mm256_setzero_si256()));
        memcpy(result->present[i], &mask, sizeof mask);
    }
}

#endif
