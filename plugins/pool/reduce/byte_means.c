/* A shuffle puts the terms that a result has in one row side by side, where a multiplication by 1
 * adds them. That takes half the instructions of widening each sample first. */
#include "pool/reduce/byte_means.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86

#include "pool/reduce/vectors.h"

enum { WINDOWS = 3, SLOTS = 4, ZERO = 0x80 };

static size_t first_term(size_t result, size_t size, size_t channels) {
    return result / channels * size * channels + result % channels;
}

pt_byte_windows pt_byte_windows_for(size_t size, size_t channels) {
    /* The terms of four results fit a window, except for RGB by 4. */
    size_t each = size == 4 && channels == 3 ? 3 : SLOTS;
    pt_byte_windows windows = {.blocks = WINDOWS * each / channels};
    memset(windows.terms, ZERO, sizeof windows.terms);
    for (size_t result = 0; result < WINDOWS * each; result++) {
        size_t window = result / each, slot = result % each;
        size_t first = first_term(result, size, channels);
        /* The last window ends with the last block. */
        if (slot == 0)
            windows.offsets[window] = pt_min(first, WINDOWS * each * size - HALF);
        for (size_t x = 0; x < size; x++)
            windows.terms[window][SLOTS * slot + x] =
                first + x * channels - windows.offsets[window];
        windows.results[result] = SLOTS * window + slot;
    }
    return windows;
}

AVX2_INLINE __m256i load_twice(const uint8_t *half) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)half));
}

/* To the nearest even. No ninth lies near a half, so a rounded product will do for those. */
AVX2_INLINE __m256i means_of(__m256i sums, size_t size) {
    if (size == 3)
        return _mm256_mulhrs_epi16(sums, _mm256_set1_epi16((1 << 15) / 9 + 1));
    int places = (int)size, almost_half = (1 << (places - 1)) - 1; /* for 4 and 16 terms */
    __m256i is_odd = _mm256_srli_epi16(sums, places) & _mm256_set1_epi16(1);
    sums = _mm256_add_epi16(sums, _mm256_set1_epi16((short)almost_half));
    return _mm256_srli_epi16(_mm256_add_epi16(sums, is_odd), places);
}

/* Each half of the vector has the results of one set of windows. */
AVX2_INLINE __m256i pool_windows(const pt_small_blocks *plan, size_t size, const uint8_t *row,
                                 size_t ahead) {
    const pt_byte_windows *windows = &plan->windows;
    const size_t second = windows->blocks * size * plan->pixel_bytes;
    __m256i sums[WINDOWS] = {0};
    for (size_t y = 0; y < size; y++, row += plan->pitch) {
        __builtin_prefetch(row + ahead);
        __builtin_prefetch(row + ahead + second);
        for (size_t i = 0; i < WINDOWS; i++) {
            const uint8_t *at = row + windows->offsets[i];
            __m256i bytes = _mm256_loadu2_m128i((const void *)(at + second), (const void *)at);
            __m256i terms = _mm256_shuffle_epi8(bytes, load_twice(windows->terms[i]));
            sums[i] = _mm256_add_epi16(sums[i], _mm256_maddubs_epi16(terms, _mm256_set1_epi8(1)));
            KEEP_IN_REGISTER(sums[i]);
        }
    }
    for (size_t i = 0; i < WINDOWS; i++)
        sums[i] = _mm256_madd_epi16(sums[i], _mm256_set1_epi16(1));
    __m256i means = _mm256_packus_epi16(means_of(_mm256_packs_epi32(sums[0], sums[1]), size),
                                        means_of(_mm256_packs_epi32(sums[2], sums[2]), size));
    return _mm256_shuffle_epi8(means, load_twice(windows->results));
}

AVX2_INLINE void pool_as(const pt_small_blocks plan, size_t size, pt_block_run run) {
    const size_t half = plan.windows.blocks * plan.pixel_bytes, end = run.count * plan.pixel_bytes;
    const size_t left = run.x * plan.pixel_bytes, rest = plan.row_bytes - left;
    size_t at = 0;
    for (; at + half + HALF <= end; at += 2 * half) {
        __m256i means = pool_windows(&plan, size, run.row + left + at * size,
                                     pt_blocks_prefetch_distance(&plan, rest - at * size));
        _mm_storeu_si128((void *)(run.result + at), _mm256_castsi256_si128(means));
        _mm_storeu_si128((void *)(run.result + at + half), _mm256_extracti128_si256(means, 1));
    }
    /* The last steps may overlap earlier ones, and store nothing past their results. */
    for (; at < end; at += 2 * half) {
        size_t last = pt_min(at, end - 2 * half);
        __m256i means = pool_windows(&plan, size, run.row + left + last * size,
                                     pt_blocks_prefetch_distance(&plan, rest - last * size));
        memcpy(run.result + last, &means, half);
        memcpy(run.result + last + half, (uint8_t *)&means + HALF, half);
    }
}

PT_TARGET_AVX2 size_t pt_pool_byte_means(const pt_small_blocks *plan, pt_block_run run) {
    if (run.count < 2 * plan->windows.blocks)
        return 0;
    if (plan->size == 2)
        pool_as(*plan, 2, run);
    else if (plan->size == 3)
        pool_as(*plan, 3, run);
    else
        pool_as(*plan, 4, run);
    return run.count;
}

#endif
