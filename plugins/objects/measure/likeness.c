#include "objects/measure/likeness.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>
#endif

/* These store `set`, `left` and `up` for some words, and read the key before the first too. */
typedef void (*side_finder)(const uint32_t *row, const uint32_t *above, const pt_likeness *own,
                            size_t first, size_t end);

static void find_sides(const uint32_t *row, const uint32_t *above, const pt_likeness *own,
                       size_t first, size_t end) {
    for (size_t i = first; i < end; i++, row += 64, above += 64) {
        uint64_t set = 0, left = 0, up = 0;
        for (int x = 0; x < 64; x++)
            if (row[x]) {
                set |= (uint64_t)1 << x;
                left |= (uint64_t)(row[x] == row[x - 1]) << x;
                up |= (uint64_t)(row[x] == above[x]) << x;
            }
        own->set[i] = set;
        own->left[i] = left;
        own->up[i] = up;
    }
}

#if PT_X86
PT_TARGET_AVX2 PT_INLINE uint64_t equal_bits(const __m256i keys[8], const uint32_t *others) {
    uint64_t bits = 0;
    for (size_t half = 0; half < 2; half++) {
        __m256i equal[4];
        for (size_t i = 4 * half; i < 4 * half + 4; i++)
            equal[i % 4] =
                _mm256_cmpeq_epi32(keys[i], _mm256_loadu_si256((const __m256i *)(others + 8 * i)));
        __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(equal[0], equal[1]),
                                           _mm256_packs_epi32(equal[2], equal[3]));
        bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << 32 * half;
    }
    return bits;
}

PT_TARGET_AVX2 static void find_sides_avx2(const uint32_t *row, const uint32_t *above,
                                           const pt_likeness *own, size_t first, size_t end) {
    static const uint32_t background[64];
    for (size_t i = first; i < end; i++, row += 64, above += 64) {
        __m256i keys[8];
        for (size_t part = 0; part < 8; part++)
            keys[part] = _mm256_loadu_si256((const __m256i *)(row + 8 * part));
        uint64_t set = own->set[i] = ~equal_bits(keys, background);
        own->left[i] = set & equal_bits(keys, row - 1);
        own->up[i] = set & equal_bits(keys, above);
    }
}
#endif

/* For a word at an end of the row. */
static void find_padded(side_finder find, const uint32_t *row, const uint32_t *above, size_t width,
                        const pt_likeness *own, size_t i) {
    uint32_t padded[2][65] = {{i ? row[64 * i - 1] : 0}};
    size_t bytes = pt_min(width - 64 * i, 64) * sizeof *row;
    memcpy(padded[0] + 1, row + 64 * i, bytes);
    if (above)
        memcpy(padded[1] + 1, above + 64 * i, bytes);
    find(padded[0] + 1, padded[1] + 1, own, i, i + 1);
}

/* Of the candidates, those whose key is that of the pixel `step` along in the row above. */
static uint64_t compare_keys(uint64_t candidates, const uint32_t *row, const uint32_t *above,
                             int step) {
    uint64_t equal = 0;
    for (; candidates; candidates &= candidates - 1) {
        int x = __builtin_ctzll(candidates);
        equal |= (uint64_t)(row[x] == above[x + step]) << x;
    }
    return equal;
}

/* Pixels with an object at that upper corner, and with neither side towards it alike. */
PT_INLINE uint64_t open_left(const pt_likeness *upper, const pt_likeness *own, size_t i) {
    return own->set[i] & ~own->up[i] & ~own->left[i] & pt_from_left(upper->set, i);
}

PT_INLINE uint64_t open_right(const pt_likeness *upper, const pt_likeness *own, size_t i) {
    return own->set[i] & ~own->up[i] & ~pt_from_right(own->left, i) & pt_from_right(upper->set, i);
}

/* A corner mostly follows from two sides. Keys are read only where it is all that may be shared. */
PT_INLINE void find_corners_body(const uint32_t *row, const uint32_t *above, size_t words,
                                 const pt_likeness *upper, const pt_likeness *own) {
    uint64_t open = 0;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < words; i++) {
        uint64_t up = own->up[i], left = own->left[i], right = pt_from_right(own->left, i);
        own->up_left[i] = (up & upper->left[i]) | (left & pt_from_left(own->up, i));
        own->up_right[i] =
            (up & pt_from_right(upper->left, i)) | (right & pt_from_right(own->up, i));
        open |= open_left(upper, own, i) | open_right(upper, own, i);
    }
    for (size_t i = 0; open && above && i < words; i++) {
        own->up_left[i] |= compare_keys(open_left(upper, own, i), row + 64 * i, above + 64 * i, -1);
        own->up_right[i] |=
            compare_keys(open_right(upper, own, i), row + 64 * i, above + 64 * i, 1);
    }
}
PT_VECTORIZE(find_corners,
             (const uint32_t *row, const uint32_t *above, size_t words, const pt_likeness *upper,
              const pt_likeness *own),
             (row, above, words, upper, own))

void pt_likeness_find(const uint32_t *row, const uint32_t *above, size_t width,
                      const pt_likeness *upper, const pt_likeness *own) {
    side_finder find = find_sides;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        find = find_sides_avx2;
#endif
    size_t words = pt_divide_up(width, 64), done = 1;
    find_padded(find, row, above, width, own, 0);
    if (above && width >= 128)
        find(row + 64, above + 64, own, 1, done = width / 64);
    for (; done < words; done++)
        find_padded(find, row, above, width, own, done);
    find_corners(row, above, words, upper, own);
}
