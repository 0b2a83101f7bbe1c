/* From coefficients to pixels, with AVX2, in the integer arithmetic that libjpeg uses by default.
 */
#ifndef PT_IO_JPEG_INVERSE_H
#define PT_IO_JPEG_INVERSE_H

#include "base/transpose.h"
#include "io/jpeg/transform.h"

PT_JPEG_INLINE pt_wide_lanes pt_lanes_add(pt_wide_lanes a, pt_wide_lanes b) {
    return (pt_wide_lanes){_mm256_add_epi32(a.low, b.low), _mm256_add_epi32(a.high, b.high)};
}

PT_JPEG_INLINE pt_wide_lanes pt_lanes_subtract(pt_wide_lanes a, pt_wide_lanes b) {
    return (pt_wide_lanes){_mm256_sub_epi32(a.low, b.low), _mm256_sub_epi32(a.high, b.high)};
}

/* The inverse of pt_jpeg_cosines. No sum can overflow. */
PT_JPEG_INLINE void pt_jpeg_inverse_cosines(__m256i rows[8], int shift) {
    const pt_wide_lanes zero = pt_lanes_of(0), half = pt_lanes_of(1 << (shift - 1));
    pt_wide_lanes level = pt_lanes_pair(rows[0], rows[4]), even = pt_lanes_pair(rows[2], rows[6]);
    pt_wide_lanes low = pt_lanes_pair(rows[1], rows[3]), high = pt_lanes_pair(rows[5], rows[7]);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        bool is_outer = i == 0 || i == 3;
        const int *weights = pt_jpeg_odd_weights[i];
        pt_wide_lanes base = pt_lanes_weigh(half, level, 8192, is_outer ? 8192 : -8192);
        pt_wide_lanes wave = is_outer ? pt_lanes_weigh(zero, even, 10703, 4433)
                                      : pt_lanes_weigh(zero, even, 4433, -10704);
        pt_wide_lanes sum = i < 2 ? pt_lanes_add(base, wave) : pt_lanes_subtract(base, wave);
        pt_wide_lanes odd = pt_lanes_weigh(pt_lanes_weigh(zero, low, weights[0], weights[1]), high,
                                           weights[2], weights[3]);
        rows[i] = pt_lanes_narrow(pt_lanes_add(sum, odd), shift);
        rows[7 - i] = pt_lanes_narrow(pt_lanes_subtract(sum, odd), shift);
    }
}

/* Likewise if the last four rows are 0. With `is_narrow`, so are the last four columns. */
PT_JPEG_INLINE void pt_jpeg_inverse_low_cosines(__m256i rows[8], int shift, bool is_narrow) {
    static const int even_weights[4] = {10703, 4433, -4433, -10703};
    const pt_wide_lanes zero = pt_lanes_of(0), half = pt_lanes_of(1 << (shift - 1));
    pt_wide_lanes even = pt_lanes_pair(rows[0], rows[2]), low = pt_lanes_pair(rows[1], rows[3]);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        const int *weights = pt_jpeg_odd_weights[i];
        pt_wide_lanes sum = pt_lanes_weigh(half, even, 8192, even_weights[i]);
        pt_wide_lanes odd = pt_lanes_weigh(zero, low, weights[0], weights[1]);
        pt_wide_lanes first = pt_lanes_add(sum, odd), last = pt_lanes_subtract(sum, odd);
        if (is_narrow)
            first.high = last.high = zero.high;
        rows[i] = pt_lanes_narrow(first, shift);
        rows[7 - i] = pt_lanes_narrow(last, shift);
    }
}

/* The transforms of libjpeg that make 4 or 2 samples from 8 frequencies. */
PT_JPEG_INLINE void pt_jpeg_inverse_reduced_cosines(__m256i rows[8], int shift, int side) {
    static const int weights[3][6] = {{15137, -6270, 20995, 7373, -4926, -4176},
                                      {-15137, 6270, 8697, -17799, 11893, -1730},
                                      {0, 0, 29692, -10426, 6967, -5906}};
    shift += side == 4 ? 1 : 2;
    pt_wide_lanes base = pt_lanes_weigh(
        pt_lanes_of(1 << (shift - 1)), pt_lanes_pair(rows[0], rows[0]), 32768 / side, 32768 / side);
    pt_wide_lanes even = pt_lanes_pair(rows[2], rows[6]);
    pt_wide_lanes low = pt_lanes_pair(rows[1], rows[3]), high = pt_lanes_pair(rows[5], rows[7]);
    for (int i = 0; i < side / 2; i++) {
        const int *of = weights[side == 4 ? i : 2];
        pt_wide_lanes sum = side == 4 ? pt_lanes_weigh(base, even, of[0], of[1]) : base;
        pt_wide_lanes odd =
            pt_lanes_weigh(pt_lanes_weigh(pt_lanes_of(0), low, of[2], of[3]), high, of[4], of[5]);
        rows[i] = pt_lanes_narrow(pt_lanes_add(sum, odd), shift);
        rows[side - 1 - i] = pt_lanes_narrow(pt_lanes_subtract(sum, odd), shift);
    }
}

PT_JPEG_INLINE void pt_jpeg_inverse_pass(__m256i rows[8], bool is_first, int side, bool is_smooth) {
    const int shift = is_first ? 11 : 18;
    if (side < 8)
        pt_jpeg_inverse_reduced_cosines(rows, shift, side);
    else if (is_smooth)
        pt_jpeg_inverse_low_cosines(rows, shift, is_first);
    else
        pt_jpeg_inverse_cosines(rows, shift);
#pragma GCC unroll 8
    for (int row = side; row < 8; row++)
        rows[row] = _mm256_setzero_si256();
}

/* Transforms the columns and then the rows, which come out as columns. Returns false if they are
 * far from what any picture gives: libjpeg's 16-bit sums may then overflow, and its samples differ.
 */
PT_JPEG_INLINE bool pt_jpeg_inverse_passes(__m256i rows[8], int side, bool is_smooth) {
    __m256i sizes = _mm256_setzero_si256();
    pt_jpeg_inverse_pass(rows, true, side, is_smooth);
    pt_transpose_words(rows);
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++)
        if (row < 4 || !is_smooth)
            sizes = _mm256_or_si256(sizes, _mm256_abs_epi16(rows[row]));
    bool fits = _mm256_testz_si256(sizes, _mm256_set1_epi16(-(1 << 14)));
    pt_jpeg_inverse_pass(rows, false, side, is_smooth);
    return fits;
}

PT_JPEG_INLINE void pt_jpeg_store_columns(const __m256i columns[8], int side,
                                          uint8_t *const samples[2], size_t pitch) {
    __m256i bytes[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        bytes[i] = _mm256_xor_si256(_mm256_packs_epi16(columns[2 * i], columns[2 * i + 1]),
                                    _mm256_set1_epi8(INT8_MIN));
        /* Three perfect shuffles transpose the bytes. */
#pragma GCC unroll 3
    for (int round = 0; round < 3; round++) {
        __m256i a = bytes[0], b = bytes[1], c = bytes[2], d = bytes[3];
        bytes[0] = _mm256_unpacklo_epi8(a, c);
        bytes[1] = _mm256_unpackhi_epi8(a, c);
        bytes[2] = _mm256_unpacklo_epi8(b, d);
        bytes[3] = _mm256_unpackhi_epi8(b, d);
    }
    uint8_t *left = samples[0], *right = samples[1];
#pragma GCC unroll 8
    for (int row = 0; row < side; row++, left += pitch, right += pitch) {
        long long of_left = bytes[row / 2][row % 2], of_right = bytes[row / 2][2 + row % 2];
        memcpy(left, &of_left, side);
        memcpy(right, &of_right, side);
    }
}

/* Makes two blocks of 8, 4 or 2 samples a side, and fails as above. */
PT_JPEG_INLINE bool pt_jpeg_inverse(const int16_t *coefficients, int side,
                                    uint8_t *const samples[2], size_t pitch) {
    __m256i rows[8], detail = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (int row = 0; row < 8; row++) {
        rows[row] = _mm256_loadu2_m128i((const __m128i *)coefficients + 8 + row,
                                        (const __m128i *)coefficients + row);
        detail = _mm256_or_si256(row == 4 ? _mm256_bsrli_epi128(detail, 8) : detail, rows[row]);
    }
    /* Many blocks have only their lowest 4 x 4 frequencies. */
    bool fits = side == 8 && _mm256_testz_si256(detail, detail)
                    ? pt_jpeg_inverse_passes(rows, side, true)
                    : pt_jpeg_inverse_passes(rows, side, false);
    pt_jpeg_store_columns(rows, side, samples, pitch);
    return fits;
}

/* Makes one sample of each of two blocks. libjpeg wraps it around past 10 bits. */
PT_JPEG_INLINE bool pt_jpeg_inverse_mean(const int16_t *coefficients, uint8_t *const samples[2]) {
    bool fits = true;
    for (size_t i = 0; i < 2; i++) {
        int mean = (coefficients[64 * i] + 4) >> 3;
        *samples[i] = 128 + (mean < INT8_MIN ? INT8_MIN : mean > INT8_MAX ? INT8_MAX : mean);
        fits &= mean >= -512 && mean < 512;
    }
    return fits;
}

/* 32 pixels of a component as 16-bit numbers, in the order that unpacking bytes gives. */
PT_JPEG_INLINE pt_wide_lanes pt_jpeg_widen(const uint8_t *samples, int16_t center) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)samples), zero = _mm256_setzero_si256();
    return (pt_wide_lanes){
        _mm256_sub_epi16(_mm256_unpacklo_epi8(bytes, zero), _mm256_set1_epi16(center)),
        _mm256_sub_epi16(_mm256_unpackhi_epi8(bytes, zero), _mm256_set1_epi16(center))};
}

/* Likewise from 16 samples of two rows, with weights of 3 to 1 along each axis. `pairs` has the
 * farther and the nearer column for eight pixels, counted from 1, and `rounding` the sixteenths for
 * even and for odd pixels. It reads from 1 byte before the samples to 7 after. */
PT_JPEG_INLINE pt_wide_lanes pt_jpeg_upsample(const uint8_t *near, const uint8_t *far,
                                              __m256i pairs, __m256i rounding) {
    __m256i nearer = _mm256_loadu2_m128i((const __m128i *)(near + 7), (const __m128i *)(near - 1));
    __m256i farther = _mm256_loadu2_m128i((const __m128i *)(far + 7), (const __m128i *)(far - 1));
    __m256i start = _mm256_sub_epi16(rounding, _mm256_set1_epi16(16 * 128)), halves[2];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++, pairs = _mm256_add_epi8(pairs, _mm256_set1_epi8(4))) {
        __m256i sum = _mm256_add_epi16(
            _mm256_maddubs_epi16(_mm256_shuffle_epi8(nearer, pairs), _mm256_set1_epi16(9 << 8 | 3)),
            _mm256_maddubs_epi16(_mm256_shuffle_epi8(farther, pairs),
                                 _mm256_set1_epi16(3 << 8 | 1)));
        halves[i] = _mm256_srai_epi16(_mm256_add_epi16(sum, start), 4);
    }
    return (pt_wide_lanes){halves[0], halves[1]};
}

/* Cb and Cr are about 0. Whole multiples are taken out of the weights, so that they fit 16 bits. */
PT_JPEG_INLINE void pt_jpeg_mix(__m256i luma, __m256i blue, __m256i red, __m256i rgb[3]) {
    pt_wide_lanes green =
        pt_lanes_weigh(pt_lanes_of(32768), pt_lanes_pair(blue, red), -22554, 18734);
    rgb[0] = _mm256_add_epi16(_mm256_add_epi16(luma, red),
                              _mm256_mulhrs_epi16(red, _mm256_set1_epi16(13172)));
    rgb[1] = _mm256_add_epi16(_mm256_sub_epi16(luma, red), pt_lanes_narrow(green, 16));
    rgb[2] = _mm256_add_epi16(_mm256_add_epi16(luma, blue),
                              _mm256_mulhrs_epi16(blue, _mm256_set1_epi16(25297)));
}

/* Writes 32 pixels. Since 3 * 11 leaves 1 when divided by 16, byte n of any of the three vectors
 * that 16 pixels fill holds pixel 11 * (n - channel) modulo 16. So each channel is shuffled once.
 */
PT_JPEG_INLINE void pt_jpeg_to_rgb(pt_wide_lanes luma, pt_wide_lanes blue, pt_wide_lanes red,
                                   uint8_t *pixels) {
    static const uint8_t order[] = {10, 5, 0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5};
    static const int8_t thirds[] = {0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1, 0, 0, -1};
    __m256i low[3], high[3], channels[3], masks[3];
    pt_jpeg_mix(luma.low, blue.low, red.low, low);
    pt_jpeg_mix(luma.high, blue.high, red.high, high);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        __m128i places = _mm_loadu_si128((const __m128i *)(order + 2 - i));
        channels[i] = _mm256_shuffle_epi8(_mm256_packus_epi16(low[i], high[i]),
                                          _mm256_broadcastsi128_si256(places));
        masks[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(thirds + 2 - i)));
    }
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        __m256i mixed = _mm256_blendv_epi8(channels[0], channels[1], masks[(4 - i) % 3]);
        _mm256_storeu2_m128i((__m128i *)pixels + 3 + i, (__m128i *)pixels + i,
                             _mm256_blendv_epi8(mixed, channels[2], masks[(5 - i) % 3]));
    }
}

#endif
