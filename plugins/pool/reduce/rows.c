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

/* A pixel that fits in a word is handled as one, so that loops over them vectorise. */
typedef struct pixel_masks {
    uint64_t alpha; /* the bits that make it visible */
    uint64_t color;
    uint64_t mark, blank;
} pixel_masks;

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define LOOPS(bits)                                                                                \
    static void fill_##bits(void *to, uint64_t value, size_t count) {                              \
        for (size_t i = 0; i < count; i++)                                                         \
            ((bits *)to)[i] = value;                                                               \
    }                                                                                              \
    /* Both return how many are transparent, and copy unless `to` is NULL. */                      \
    static size_t blank_samples_##bits(const pt_reducer *reducer, void *to, const void *row,       \
                                       size_t pixels, size_t channels) {                           \
        bits magnitude = (bits)-1 >> reducer->is_float, blank = reducer->blank,                    \
             mark = reducer->mark;                                                                 \
        const bits *from = row;                                                                    \
        size_t found = 0;                                                                          \
        for (size_t last = channels - 1; pixels--; last += channels) {                             \
            bits keep = from[last] & magnitude ? (bits)-1 : 0;                                     \
            found += !keep;                                                                        \
            for (size_t i = last + 1 - channels; to && i <= last; i++)                             \
                ((bits *)to)[i] = (((i < last ? from[i] : mark) ^ blank) & keep) ^ blank;          \
        }                                                                                          \
        return found;                                                                              \
    }                                                                                              \
    static size_t blank_words_##bits(pixel_masks masks, void *restrict to, const void *row,        \
                                     size_t pixels) {                                              \
        uint32_t found = 0;                                                                        \
        for (size_t i = 0; i < pixels; i++) {                                                      \
            bits pixel;                                                                            \
            memcpy(&pixel, (const uint8_t *)row + i * sizeof pixel, sizeof pixel);                 \
            bool hidden = !(pixel & (bits)masks.alpha);                                            \
            found += hidden;                                                                       \
            if (to)                                                                                \
                ((bits *)to)[i] =                                                                  \
                    hidden ? (bits)masks.blank : (pixel & (bits)masks.color) | (bits)masks.mark;   \
        }                                                                                          \
        return found;                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

LOOPS(uint8_t)
LOOPS(uint16_t)
LOOPS(uint32_t)
LOOPS(uint64_t)

#define OF_SIZE(name, bytes)                                                                       \
    ((bytes) == 1   ? name##_uint8_t                                                               \
     : (bytes) == 2 ? name##_uint16_t                                                              \
     : (bytes) == 4 ? name##_uint32_t                                                              \
                    : name##_uint64_t)

void pt_fill_samples(void *to, uint64_t value, size_t bytes, size_t count) {
    OF_SIZE(fill, bytes)(to, value, count);
}

size_t pt_blank_transparent(const pt_reducer *reducer, void *to, const void *row, size_t pixels,
                            size_t channels) {
    size_t pixel_bytes = channels * reducer->sample_bytes, bits = 8 * reducer->sample_bytes;
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
        (pixel_bytes != 2 && pixel_bytes != 4 && pixel_bytes != 8))
        return OF_SIZE(blank_samples, reducer->sample_bytes)(reducer, to, row, pixels, channels);
    size_t shift = 8 * pixel_bytes - bits;
    uint64_t ones = UINT64_MAX >> (64 - bits);
    pixel_masks masks = {ones >> reducer->is_float << shift, ((uint64_t)1 << shift) - 1,
                         reducer->mark << shift, UINT64_MAX / ones * reducer->blank};
    return OF_SIZE(blank_words, pixel_bytes)(masks, to, row, pixels);
}
