#include "pool/reduce/rows.h"

#include <string.h>

#include "base/simd.h"

#if PT_X86
#include <immintrin.h>

#define VECTOR 16

/* Each step rearranges one vector by `order`, and stores it every `period` of `to_step` bytes. */
PT_TARGET_AVX2 static void shuffle(uint8_t *to, const uint8_t *from, size_t steps, size_t to_step,
                                   size_t from_step, size_t period, const uint8_t order[VECTOR]) {
    __m128i indices = _mm_loadu_si128((const __m128i *)order);
    if (period >= to_step) {
#pragma GCC unroll 4
        for (; steps--; to += to_step, from += from_step)
            _mm_storeu_si128((__m128i *)to,
                             _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)from), indices));
        return;
    }
    for (; steps--; to += to_step, from += from_step) {
        __m128i pattern = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)from), indices);
        for (size_t at = 0; at < to_step; at += period)
            _mm_storeu_si128((__m128i *)(to + at), pattern);
    }
}

static bool can_shuffle(size_t pixel_bytes) {
    return pixel_bytes <= VECTOR && pt_simd_level() >= PT_SIMD_AVX2;
}
#endif

static void copy_pixel(uint8_t *to, const uint8_t *from, size_t pixel_bytes) {
    for (size_t at = 0; at < pixel_bytes; at += PT_ROW_SLACK)
        memcpy(to + at, from + at, PT_ROW_SLACK);
}

void pt_pick_pixels(void *to, const void *from, size_t runs, size_t size, size_t pixel_bytes) {
    size_t run_bytes = size * pixel_bytes;
#if PT_X86
    if (can_shuffle(pixel_bytes)) {
        uint8_t order[VECTOR] = {0};
        size_t at_once = 0;
        for (; at_once * run_bytes + pixel_bytes <= VECTOR; at_once++)
            for (size_t i = 0; i < pixel_bytes; i++)
                order[at_once * pixel_bytes + i] = at_once * run_bytes + i;
        shuffle(to, from, (runs + at_once - 1) / at_once, at_once * pixel_bytes,
                at_once * run_bytes, VECTOR, order);
        return;
    }
#endif
    for (size_t i = 0; i < runs; i++)
        copy_pixel((uint8_t *)to + i * pixel_bytes, (const uint8_t *)from + i * run_bytes,
                   pixel_bytes);
}

void pt_repeat_pixels(void *to, const void *from, size_t runs, size_t size, size_t pixel_bytes) {
    size_t run_bytes = size * pixel_bytes;
#if PT_X86
    if (can_shuffle(pixel_bytes)) {
        uint8_t order[VECTOR];
        size_t at_once = run_bytes < VECTOR ? VECTOR / run_bytes : 1;
        for (uint32_t i = 0; i < VECTOR; i++)
            order[i] = i / (uint32_t)run_bytes * pixel_bytes + i % (uint32_t)pixel_bytes;
        shuffle(to, from, (runs + at_once - 1) / at_once, at_once * run_bytes,
                at_once * pixel_bytes, VECTOR / pixel_bytes * pixel_bytes, order);
        return;
    }
#endif
    for (size_t i = 0; i < runs; i++)
        for (size_t at = 0; at < run_bytes; at += pixel_bytes)
            copy_pixel((uint8_t *)to + i * run_bytes + at, (const uint8_t *)from + i * pixel_bytes,
                       pixel_bytes);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define FILL(bits)                                                                                 \
    for (size_t i = 0; bytes == sizeof(bits) && i < count; i++)                                    \
    ((bits *)to)[i] = value
#define COPY_WHERE_ZERO(bits)                                                                      \
    for (size_t i = 0; bytes == sizeof(bits) && i < count; i++)                                    \
    ((bits *)to)[i] ^= (((bits *)to)[i] ^ ((const bits *)from)[i]) & (marks[i] ? 0 : (bits)-1)
/* NOLINTEND(bugprone-macro-parentheses) */

void pt_fill_samples(void *to, uint64_t value, size_t bytes, size_t count) {
    FILL(uint8_t);
    FILL(uint16_t);
    FILL(uint32_t);
    FILL(uint64_t);
}

void pt_copy_where_zero(void *to, const void *from, const uint8_t *marks, size_t bytes,
                        size_t count) {
    COPY_WHERE_ZERO(uint8_t);
    COPY_WHERE_ZERO(uint16_t);
    COPY_WHERE_ZERO(uint32_t);
    COPY_WHERE_ZERO(uint64_t);
}
