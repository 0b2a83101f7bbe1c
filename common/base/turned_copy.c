#include "base/turned_copy.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>
#endif

/* Where rows become columns, the cache lines of this many stay in the first cache. */
enum { TILE = 64 };

PT_INLINE void copy_sized(const pt_turned_copy copy, size_t rows, size_t bytes) {
    size_t tile = copy.across == -(ptrdiff_t)bytes ? copy.width : TILE;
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
    copy.to += (ptrdiff_t)(x * copy.pixel_bytes) + (ptrdiff_t)y * copy.to_pitch;
    copy.from += (ptrdiff_t)x * copy.across + (ptrdiff_t)y * copy.down;
    copy.width -= x;
    return copy;
}

#if PT_X86

enum { STRIP_ROWS = 256, COLUMNS_AHEAD = 32 };

/* Photographs have pixels of three bytes, which no compiler vectorises. These loops read and write
 * a little more than they use, so the last pixels are left to the plain one. */

PT_TARGET_AVX2 static void mirror_triples(pt_turned_copy copy, size_t rows) {
    const __m128i reverse = _mm_setr_epi8(13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3, 0);
    size_t width = (copy.width - 1) / 5 * 5;
    for (size_t y = 0; y < rows; y++) {
        pt_turned_copy row = rest_of(copy, 0, y);
#pragma GCC unroll 4
        for (size_t at = 0; at < 3 * width; at += 15) {
            __builtin_prefetch(row.from - at + copy.down, 0, 2);
            _mm_storeu_si128(
                (__m128i *)(row.to + at),
                _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)(row.from - at - 13)), reverse));
        }
    }
    copy_pixels(rest_of(copy, width, 0), rows);
}

PT_TARGET_AVX2 PT_INLINE __m256i interleave(__m256i a, __m256i b, size_t bytes, bool upper) {
    if (bytes == 1)
        return upper ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    if (bytes == 2)
        return upper ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    if (bytes == 4)
        return upper ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
    return upper ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
}

/* The pixels in half a vector, where those of three bytes take four. */
PT_INLINE size_t block_side(size_t bytes) {
    return bytes == 3 ? 4 : 16 / bytes;
}

/* Makes a block of the result that is twice as wide as it is high. */
PT_TARGET_AVX2 PT_INLINE void transpose_block(uint8_t *to, ptrdiff_t to_pitch, const uint8_t *from,
                                              ptrdiff_t across, size_t bytes) {
    const __m256i widen = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0));
    const __m256i narrow = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
    const ptrdiff_t side = (ptrdiff_t)block_side(bytes);
    __m256i lines[16], mixed[16];
#pragma GCC unroll 16
    for (ptrdiff_t x = 0; x < side; x++, from += across) {
        lines[x] =
            _mm256_loadu2_m128i((const __m128i *)(from + side * across), (const __m128i *)from);
        if (bytes == 3)
            lines[x] = _mm256_shuffle_epi8(lines[x], widen);
    }
#pragma GCC unroll 4
    for (ptrdiff_t done = 1; done < side; done *= 2) {
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < side; i++)
            mixed[i] = interleave(lines[i / 2], lines[(i + side) / 2], 16 / side, i % 2);
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < side; i++)
            lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (ptrdiff_t y = 0; y < side; y++, to += to_pitch) {
        __builtin_prefetch(to + 64, 1, 2);
        if (bytes == 3) {
            __m256i row = _mm256_shuffle_epi8(lines[y], narrow);
            _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(row));
            _mm_storeu_si128((__m128i *)(to + 12), _mm256_extracti128_si256(row, 1));
        } else {
            _mm256_storeu_si256((__m256i *)to, lines[y]);
        }
    }
}

/* A column of the result lies forwards in the input. The processor cannot foresee the short runs
 * that are read from each of its rows, so each block asks for its share of the next ones. */
PT_TARGET_AVX2 PT_INLINE void transpose_sized(const pt_turned_copy copy, size_t rows,
                                              size_t bytes) {
    size_t side = block_side(bytes), spare = bytes == 3 ? 2 : 0;
    size_t width = (copy.width - spare) / (2 * side) * (2 * side);
    size_t height = rows < side + spare ? 0 : rows - spare;
    for (size_t top = 0; top < height; top += STRIP_ROWS)
        for (size_t x = 0; x < width; x += 2 * side)
            for (size_t y = top; y < pt_min(top + STRIP_ROWS, height); y += side) {
                /* The last block may overlap the one above it. */
                pt_turned_copy block = rest_of(copy, x, pt_min(y, height - side));
                ptrdiff_t share = (ptrdiff_t)(y / side % 4 * side / 2);
                for (ptrdiff_t i = 0; i < (ptrdiff_t)side / 2; i++)
                    __builtin_prefetch(block.from + (COLUMNS_AHEAD + share + i) * copy.across, 0,
                                       2);
                transpose_block(block.to, copy.to_pitch, block.from, copy.across, bytes);
            }
    copy_pixels(rest_of(copy, width, 0), height);
    copy_pixels(rest_of(copy, 0, height), rows - height);
}

PT_TARGET_AVX2 static bool copy_with_avx2(pt_turned_copy copy, size_t rows) {
    ptrdiff_t bytes = (ptrdiff_t)copy.pixel_bytes;
    if (copy.width < 2 || (bytes > 4 && bytes != 8))
        return false;
    if (bytes == 3 && copy.across == -3) {
        mirror_triples(copy, rows);
        return true;
    }
    if (copy.down == -bytes) {
        copy = rest_of(copy, 0, rows - 1);
        copy.down = bytes;
        copy.to_pitch = -copy.to_pitch;
    }
    if (copy.down != bytes)
        return false;
    if (bytes == 1)
        transpose_sized(copy, rows, 1);
    else if (bytes == 2)
        transpose_sized(copy, rows, 2);
    else if (bytes == 3)
        transpose_sized(copy, rows, 3);
    else if (bytes == 4)
        transpose_sized(copy, rows, 4);
    else
        transpose_sized(copy, rows, 8);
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
    if (pt_simd_level() >= PT_SIMD_AVX2 && copy_with_avx2(part, rows))
        return;
#endif
    copy_pixels(part, rows);
}
