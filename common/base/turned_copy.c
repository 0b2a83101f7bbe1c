#include "base/turned_copy.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>
#endif

/* Where rows become columns, the cache lines of this many stay in the first cache. */
enum { TILE = 128 };

PT_INLINE void copy_sized(const pt_turned_copy copy, size_t rows, size_t bytes) {
    size_t tile = copy.across == -(ptrdiff_t)bytes ? copy.width : TILE / 2;
    for (size_t left = 0; left < copy.width; left += tile)
        for (ptrdiff_t y = 0; y < (ptrdiff_t)rows; y++) {
            uint8_t *restrict to = copy.to + y * copy.to_pitch;
            const uint8_t *restrict from = copy.from + y * copy.down;
            size_t right = pt_min(left + tile, copy.width);
            if (copy.across == -(ptrdiff_t)bytes)
                for (size_t x = left; x < right; x++)
                    memcpy(to + x * bytes, from - x * bytes, bytes);
            else
                for (size_t x = left; x < right; x++)
                    memcpy(to + x * bytes, from + (ptrdiff_t)x * copy.across, bytes);
        }
}

PT_INLINE void copy_pixels_body(pt_turned_copy copy, size_t rows) {
    size_t bytes = copy.pixel_bytes;
    if (bytes == 1)
        copy_sized(copy, rows, 1);
    else if (bytes == 2)
        copy_sized(copy, rows, 2);
    else if (bytes == 3)
        copy_sized(copy, rows, 3);
    else if (bytes == 4)
        copy_sized(copy, rows, 4);
    else if (bytes == 6)
        copy_sized(copy, rows, 6);
    else if (bytes == 8)
        copy_sized(copy, rows, 8);
    else
        copy_sized(copy, rows, bytes);
}
PT_VECTORIZE(copy_pixels, (pt_turned_copy copy, size_t rows), (copy, rows))

/* What is left of a copy from this column and row on. */
static pt_turned_copy rest_of(pt_turned_copy copy, size_t x, size_t y) {
    copy.to += x * copy.pixel_bytes + (ptrdiff_t)y * copy.to_pitch;
    copy.from += (ptrdiff_t)x * copy.across + (ptrdiff_t)y * copy.down;
    copy.width -= x;
    return copy;
}

#if PT_X86

/* Photographs have pixels of three bytes, which no compiler vectorises. These loops read and write
 * a little more than they use, so the last pixels are left to the plain one. */

PT_TARGET_AVX2 static void mirror_triples(pt_turned_copy copy, size_t rows) {
    const __m128i reverse = _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, 0);
    size_t width = (copy.width - 1) / 5 * 5;
    for (size_t y = 0; y < rows; y++) {
        pt_turned_copy row = rest_of(copy, 0, y);
        for (size_t at = 0; at < 3 * width; at += 15)
            _mm_storeu_si128(
                (__m128i *)(row.to + at),
                _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)(row.from - at - 13)), reverse));
    }
    copy_pixels(rest_of(copy, width, 0), rows);
}

/* Makes four rows of eight pixels. */
PT_TARGET_AVX2 PT_INLINE void transpose_block(uint8_t *to, ptrdiff_t to_pitch, const uint8_t *from,
                                              ptrdiff_t across) {
    const __m256i widen = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0));
    const __m256i narrow = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
    __m256i columns[4];
#pragma GCC unroll 4
    for (ptrdiff_t x = 0; x < 4; x++)
        columns[x] =
            _mm256_shuffle_epi8(_mm256_loadu2_m128i((const __m128i *)(from + (x + 4) * across),
                                                    (const __m128i *)(from + x * across)),
                                widen);
    __m256i a = _mm256_unpacklo_epi32(columns[0], columns[1]);
    __m256i b = _mm256_unpacklo_epi32(columns[2], columns[3]);
    __m256i c = _mm256_unpackhi_epi32(columns[0], columns[1]);
    __m256i d = _mm256_unpackhi_epi32(columns[2], columns[3]);
    const __m256i rows[] = {_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b),
                            _mm256_unpacklo_epi64(c, d), _mm256_unpackhi_epi64(c, d)};
#pragma GCC unroll 4
    for (ptrdiff_t y = 0; y < 4; y++) {
        __m256i row = _mm256_shuffle_epi8(rows[y], narrow);
        _mm_storeu_si128((__m128i *)(to + y * to_pitch), _mm256_castsi256_si128(row));
        _mm_storeu_si128((__m128i *)(to + y * to_pitch + 12), _mm256_extracti128_si256(row, 1));
    }
}

/* A column of the result lies forwards in the input. The processor cannot foresee the short runs
 * that are read from each of its rows, so they are asked for ahead. */
PT_TARGET_AVX2 static void transpose_triples(const pt_turned_copy copy, size_t rows) {
    size_t width = (copy.width - 2) / 8 * 8, height = (rows - 2) / 4 * 4;
    for (size_t top = 0; top < height; top += TILE) {
        size_t count = pt_min(TILE, height - top);
        for (size_t x = 0; x < width; x += 8) {
            pt_turned_copy block = rest_of(copy, x, top);
            for (ptrdiff_t ahead = 16; ahead < 24 && x + 24 <= width; ahead++)
                for (size_t at = 0; at < 3 * count + 63; at += 64)
                    __builtin_prefetch(block.from + ahead * copy.across + at, 0, 2);
            for (ptrdiff_t y = 0; y < (ptrdiff_t)count; y += 4)
                transpose_block(block.to + y * copy.to_pitch, copy.to_pitch, block.from + 3 * y,
                                copy.across);
        }
    }
    copy_pixels(rest_of(copy, width, 0), height);
    copy_pixels(rest_of(copy, 0, height), rows - height);
}

static bool copy_triples(pt_turned_copy copy, size_t rows) {
    if (copy.pixel_bytes != 3 || copy.width < 2 || pt_simd_level() < PT_SIMD_AVX2)
        return false;
    if (copy.across == -3) {
        mirror_triples(copy, rows);
        return true;
    }
    if (copy.down == -3) {
        copy = rest_of(copy, 0, rows - 1);
        copy.down = 3;
        copy.to_pitch = -copy.to_pitch;
    }
    if (copy.down != 3 || rows < 2)
        return false;
    transpose_triples(copy, rows);
    return true;
}

#endif

void pt_copy_turned_rows(void *copy, size_t first, size_t end, unsigned worker) {
    (void)worker;
    pt_turned_copy part = rest_of(*(const pt_turned_copy *)copy, 0, first);
    size_t rows = end - first;
    if (part.across == (ptrdiff_t)part.pixel_bytes) {
        for (ptrdiff_t y = 0; y < (ptrdiff_t)rows; y++)
            memcpy(part.to + y * part.to_pitch, part.from + y * part.down,
                   part.width * part.pixel_bytes);
        return;
    }
#if PT_X86
    if (copy_triples(part, rows))
        return;
#endif
    copy_pixels(part, rows);
}
