#include "objects/measure/likeness.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <immintrin.h>
#endif

/* These read from one key before the 64 to one after them. */
typedef void (*word_finder)(const uint32_t *row, const uint32_t *above, pt_likeness *word);

static void find_word(const uint32_t *row, const uint32_t *above, pt_likeness *word) {
    pt_likeness found = {0};
    for (int x = 0; x < 64; x++) {
        if (!row[x])
            continue;
        found.set |= (uint64_t)1 << x;
        found.left |= (uint64_t)(row[x] == row[x - 1]) << x;
        found.up |= (uint64_t)(row[x] == above[x]) << x;
        found.up_left |= (uint64_t)(row[x] == above[x - 1]) << x;
        found.up_right |= (uint64_t)(row[x] == above[x + 1]) << x;
    }
    *word = found;
}

#if PT_X86
PT_TARGET_AVX2 PT_INLINE uint64_t equal_bits(const __m256i own[8], const uint32_t *others) {
    uint64_t bits = 0;
    for (size_t half = 0; half < 2; half++) {
        __m256i equal[4];
        for (size_t i = 4 * half; i < 4 * half + 4; i++)
            equal[i % 4] =
                _mm256_cmpeq_epi32(own[i], _mm256_loadu_si256((const __m256i *)(others + 8 * i)));
        __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(equal[0], equal[1]),
                                           _mm256_packs_epi32(equal[2], equal[3]));
        bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << 32 * half;
    }
    return bits;
}

PT_TARGET_AVX2 static void find_word_avx2(const uint32_t *row, const uint32_t *above,
                                          pt_likeness *word) {
    static const uint32_t background[64];
    __m256i own[8];
    for (size_t i = 0; i < 8; i++)
        own[i] = _mm256_loadu_si256((const __m256i *)(row + 8 * i));
    uint64_t set = ~equal_bits(own, background);
    *word = !set
                ? (pt_likeness){0}
                : (pt_likeness){set, set & equal_bits(own, row - 1), set & equal_bits(own, above),
                                set & equal_bits(own, above - 1), set & equal_bits(own, above + 1)};
}
#endif

void pt_likeness_find(const uint32_t *row, const uint32_t *above, size_t width,
                      pt_likeness *words) {
    word_finder find = find_word;
#if PT_X86
    if (pt_simd_level() >= PT_SIMD_AVX2)
        find = find_word_avx2;
#endif
    for (size_t x = 0; x < width; x += 64) {
        if (above && x > 0 && x + 64 < width) {
            find(row + x, above + x, words++);
            continue;
        }
        uint32_t padded[2][66] = {0};
        size_t first = x - (x > 0), bytes = (pt_min(x + 65, width) - first) * sizeof *row;
        memcpy(padded[0] + (x == 0), row + first, bytes);
        if (above)
            memcpy(padded[1] + (x == 0), above + first, bytes);
        find(padded[0] + 1, padded[1] + 1, words++);
    }
}
