#include <string.h>

#include "io/png/filters.h"

PT_INLINE void add_rest(uint8_t *row, const uint8_t *from, const uint8_t *above, size_t i,
                        size_t bytes, size_t step, pt_png_filter filter) {
    for (; i < step; i++)
        row[i] = from[i] + pt_png_predict(filter, 0, above[i], 0);
    for (; i < bytes; i++)
        row[i] = from[i] + pt_png_predict(filter, row[i - step], above[i], above[i - step]);
}

#if PT_X86
#include <immintrin.h>

/* Each pixel waits for the one before it, so these loops are as fast as that chain is short. They
 * move 8 bytes whatever the pixel's size, and return how far they came. */

PT_TARGET_AVX2 PT_INLINE __m128i load_pixel(const uint8_t *from) {
    return _mm_loadl_epi64((const __m128i *)from);
}

PT_TARGET_AVX2 PT_INLINE __m128i pixel_before(const uint8_t *row, size_t at, size_t step) {
    return at ? load_pixel(row + at - step) : _mm_setzero_si128();
}

PT_TARGET_AVX2 static size_t add_left(uint8_t *row, const uint8_t *from, size_t i, size_t bytes,
                                      size_t step) {
    __m128i left = pixel_before(row, i, step);
    for (; i + 8 <= bytes; i += step) {
        left = _mm_add_epi8(left, load_pixel(from + i));
        _mm_storel_epi64((__m128i *)(row + i), left);
    }
    return i;
}

/* The instruction rounds up and PNG down, which is the same thing for inverted bytes. */
PT_TARGET_AVX2 static size_t add_average(uint8_t *row, const uint8_t *from, const uint8_t *above,
                                         size_t i, size_t bytes, size_t step) {
    __m128i ones = _mm_set1_epi8(-1), inverted = _mm_xor_si128(pixel_before(row, i, step), ones);
    for (; i + 8 <= bytes; i += step) {
        __m128i mean = _mm_avg_epu8(inverted, _mm_xor_si128(load_pixel(above + i), ones));
        inverted = _mm_sub_epi8(mean, load_pixel(from + i));
        _mm_storel_epi64((__m128i *)(row + i), _mm_xor_si128(inverted, ones));
    }
    return i;
}

/* As pt_paeth, in 16-bit lanes whose high bytes stay zero. */
PT_TARGET_AVX2 PT_INLINE __m128i predict_paeth(__m128i left, __m128i up, __m128i corner) {
    __m128i known = _mm_sub_epi16(_mm_mullo_epi16(corner, _mm_set1_epi16(3)), up);
    __m128i pivot = _mm_sub_epi16(known, left);
    __m128i low = _mm_min_epi16(left, up), high = _mm_max_epi16(left, up);
    __m128i choice = _mm_blendv_epi8(low, corner, _mm_cmpgt_epi16(high, pivot));
    return _mm_blendv_epi8(high, choice, _mm_cmpgt_epi16(pivot, low));
}

/* This chain is long, so the processor is given those of several rows to overlap. */
PT_TARGET_AVX2 PT_INLINE size_t add_paeth_rows(pt_png_rows rows, size_t count) {
    size_t i = rows.first;
    __m128i left[PT_PNG_ROWS_AT_ONCE];
    __m128i first_corner = _mm_cvtepu8_epi16(pixel_before(rows.above, i, rows.step));
    for (size_t y = 0; y < count; y++)
        left[y] = _mm_cvtepu8_epi16(pixel_before(rows.to + y * rows.to_pitch, i, rows.step));
    for (; i + 8 <= rows.bytes; i += rows.step) {
        __m128i up = _mm_cvtepu8_epi16(load_pixel(rows.above + i)), corner = first_corner;
        first_corner = up;
        for (size_t y = 0; y < count; y++) {
            __m128i change = _mm_cvtepu8_epi16(load_pixel(rows.from + y * rows.from_pitch + i));
            up = _mm_add_epi8(predict_paeth(left[y], up, corner), change);
            _mm_storel_epi64((__m128i *)(rows.to + y * rows.to_pitch + i),
                             _mm_packus_epi16(up, up));
            corner = left[y];
            left[y] = up;
        }
    }
    return i;
}

/* As paeth_of_bytes in filter.c. */
PT_TARGET_AVX2 PT_INLINE __m128i add_paeth_bytes(__m128i change, __m128i left, __m128i up,
                                                 __m128i corner) {
    __m128i fall = _mm_subs_epu8(corner, _mm_min_epu8(left, up));
    __m128i rise = _mm_subs_epu8(_mm_max_epu8(left, up), corner);
    __m128i rises = _mm_cmpeq_epi8(_mm_max_epu8(_mm_adds_epu8(fall, fall), rise), rise);
    __m128i falls = _mm_cmpeq_epi8(_mm_max_epu8(_mm_adds_epu8(rise, rise), fall), fall);
    return _mm_sub_epi8(_mm_add_epi8(_mm_add_epi8(corner, change), _mm_and_si128(rises, rise)),
                        _mm_and_si128(falls, fall));
}

enum { LANES = PT_PNG_ROWS_AT_ONCE, LANE_BYTES = 4, VECTOR_BYTES = LANES * LANE_BYTES };

PT_TARGET_AVX2 PT_INLINE void transpose_lanes(__m128i v[LANES]) {
    __m128i a = _mm_unpacklo_epi32(v[0], v[1]), b = _mm_unpackhi_epi32(v[0], v[1]);
    __m128i c = _mm_unpacklo_epi32(v[2], v[3]), d = _mm_unpackhi_epi32(v[2], v[3]);
    v[0] = _mm_unpacklo_epi64(a, c);
    v[1] = _mm_unpackhi_epi64(a, c);
    v[2] = _mm_unpacklo_epi64(b, d);
    v[3] = _mm_unpackhi_epi64(b, d);
}

PT_TARGET_AVX2 PT_INLINE __m128i load_vector(const uint8_t *from) {
    return _mm_loadu_si128((const __m128i *)from);
}

/* Each of four rows has a lane, and runs one pixel behind the row above. So one vector holds four
 * pixels that do not wait for each other. Returns how far the last row came. */
PT_TARGET_AVX2 static size_t add_paeth_diagonals(pt_png_rows rows) {
    size_t step = rows.step, at = rows.first + LANES * step;
    size_t to_skew = rows.to_pitch - step, from_skew = rows.from_pitch - step;
    uint8_t lefts[VECTOR_BYTES], corners[VECTOR_BYTES], spreads[VECTOR_BYTES],
        packs[VECTOR_BYTES] = {0};
    for (size_t y = 0; y < LANES; y++) {
        uint8_t *row = rows.to + y * rows.to_pitch;
        const uint8_t *above = y ? row - rows.to_pitch : rows.above;
        size_t end = at - y * step;
        add_rest(row, rows.from + y * rows.from_pitch, above, rows.first, end, step, PT_PNG_PAETH);
        memcpy(lefts + y * LANE_BYTES, row + end - step, LANE_BYTES);
        memcpy(corners + y * LANE_BYTES, above + end - step, LANE_BYTES);
        for (size_t i = 0; i < LANE_BYTES; i++) {
            spreads[y * LANE_BYTES + i] = y * step + i;
            packs[y * step + i] = y * LANE_BYTES + i;
        }
    }
    __m128i left = load_vector(lefts), corner = load_vector(corners);
    __m128i spread = load_vector(spreads), pack = load_vector(packs), tile[LANES];
    for (; at + VECTOR_BYTES <= rows.bytes; at += LANES * step) {
        __m128i above = _mm_shuffle_epi8(load_vector(rows.above + at), spread);
        for (size_t y = 0; y < LANES; y++)
            tile[y] = _mm_shuffle_epi8(load_vector(rows.from + y * from_skew + at), spread);
        transpose_lanes(tile);
        for (size_t x = 0; x < LANES; x++) {
            above = _mm_alignr_epi8(above, above, LANE_BYTES);
            __m128i up = _mm_alignr_epi8(left, above, VECTOR_BYTES - LANE_BYTES);
            tile[x] = left = add_paeth_bytes(tile[x], left, up, corner);
            corner = up;
        }
        transpose_lanes(tile);
        for (size_t y = 0; y < LANES; y++)
            _mm_storeu_si128((__m128i *)(rows.to + y * to_skew + at),
                             _mm_shuffle_epi8(tile[y], pack));
    }
    return at - (LANES - 1) * step;
}

PT_TARGET_AVX2 static size_t add_paeth(const pt_png_rows *rows) {
    if (rows->count == LANES && rows->step <= LANE_BYTES &&
        rows->bytes - rows->first >= (size_t)4 * VECTOR_BYTES)
        return add_paeth_diagonals(*rows);
    return rows->count == 1   ? add_paeth_rows(*rows, 1)
           : rows->count == 2 ? add_paeth_rows(*rows, 2)
           : rows->count == 3 ? add_paeth_rows(*rows, 3)
                              : add_paeth_rows(*rows, PT_PNG_ROWS_AT_ONCE);
}
#endif

PT_INLINE void add_up_body(uint8_t *restrict row, const uint8_t *from, const uint8_t *above,
                           size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        row[i] = from[i] + above[i];
}

PT_VECTORIZE(add_up,
             (uint8_t *restrict row, const uint8_t *from, const uint8_t *above, size_t bytes),
             (row, from, above, bytes))

void pt_png_unfilter(const pt_png_rows *rows, pt_png_filter filter) {
    size_t bytes = rows->bytes, step = rows->step, first = rows->first, done = first;
    const uint8_t *above = rows->above;
#if PT_X86
    bool vectors = pt_simd_level() >= PT_SIMD_AVX2;
    if (vectors && filter == PT_PNG_PAETH)
        done = add_paeth(rows);
#endif
    for (size_t y = 0; y < rows->count; y++) {
        uint8_t *row = rows->to + y * rows->to_pitch;
        const uint8_t *from = rows->from + y * rows->from_pitch;
#if PT_X86
        if (vectors && filter == PT_PNG_SUB)
            done = add_left(row, from, first, bytes, step);
        if (vectors && filter == PT_PNG_AVERAGE)
            done = add_average(row, from, above, first, bytes, step);
#endif
        if (filter == PT_PNG_NONE)
            memcpy(row + first, from + first, bytes - first);
        else if (filter == PT_PNG_UP)
            add_up(row + first, from + first, above + first, bytes - first);
        else
            add_rest(row, from, above, done, bytes, step, filter);
        above = row;
    }
}
