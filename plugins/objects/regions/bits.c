#include "objects/regions/bits.h"

#include "base/simd.h"
#include "base/sizes.h"

#if PT_X86
#include <emmintrin.h>
#endif

enum { SPAN = 1024 };

pt_bits pt_bits_make(pt_context *context, const pt_format *format) {
    return (pt_bits){context, (uint32_t)format->width, format->height,
                     pt_divide_up(format->width, 64), NULL};
}

static size_t bytes_of(const pt_bits *bits, uint64_t rows) {
    return rows * bits->words * sizeof(uint64_t);
}

bool pt_bits_open(pt_bits *bits, pt_error **error) {
    bits->store = pt_store_new(bits->context, bytes_of(bits, bits->height), error);
    return bits->store != NULL;
}

uint64_t *pt_bits_read(const pt_bits *bits, uint64_t top, uint64_t rows, pt_error **error) {
    uint64_t *words = pt_alloc(bytes_of(bits, rows), 1, error);
    if (words &&
        pt_store_read(bits->store, bytes_of(bits, top), words, bytes_of(bits, rows), error))
        return words;
    pt_free(words);
    return NULL;
}

bool pt_bits_write(const pt_bits *bits, uint64_t top, uint64_t rows, const uint64_t *words,
                   pt_error **error) {
    return pt_store_write(bits->store, bytes_of(bits, top), words, bytes_of(bits, rows), error);
}

void pt_bits_pack_bytes(const uint8_t *bytes, size_t count, uint64_t *words) {
    size_t at = 0;
#if PT_X86
    for (; at + 64 <= count; at += 64) {
        uint64_t zeros = 0;
        __builtin_prefetch(bytes + at + 2048);
        for (size_t part = 0; part < 64; part += 16) {
            __m128i some = _mm_loadu_si128((const __m128i *)(bytes + at + part));
            zeros |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_setzero_si128())) << part;
        }
        words[at / 64] = ~zeros;
    }
#endif
    for (; at < count; at += 64) {
        uint64_t word = 0;
        for (size_t bit = 0; bit < pt_min(count - at, 64); bit++)
            word |= (uint64_t)(bytes[at + bit] != 0) << bit;
        words[at / 64] = word;
    }
}

/* pt_pixel_is_set without branches, for one channel. */
PT_INLINE void flag_lone_samples(const pt_pixel_rule *rule, const void *restrict samples,
                                 uint32_t bytes, size_t count, uint8_t *restrict flags) {
    const pt_pixel_rule own = *rule;
    if (own.is_plain)
        for (size_t x = 0; x < count; x++)
            flags[x] = pt_sample_bits(samples, x, bytes) != 0;
    else
        for (size_t x = 0; x < count; x++) {
            uint64_t sample = pt_sample_bits(samples, x, bytes);
            flags[x] = ((sample & own.gaps.magnitude) - 1 < own.largest) &
                       !pt_bits_are_nodata(&own, sample);
        }
}

PT_INLINE void flag_pixels_body(const pt_pixel_rule *rule, const void *pixels, size_t count,
                                uint8_t *flags) {
    const pt_pixel_rule own = *rule;
    if (own.gaps.channels > 1)
        for (size_t x = 0; x < count; x++)
            flags[x] = pt_pixel_is_set(&own, pixels, x);
    else if (own.sample_bytes == 1)
        flag_lone_samples(rule, pixels, 1, count, flags);
    else if (own.sample_bytes == 2)
        flag_lone_samples(rule, pixels, 2, count, flags);
    else if (own.sample_bytes == 4)
        flag_lone_samples(rule, pixels, 4, count, flags);
    else
        flag_lone_samples(rule, pixels, 8, count, flags);
}
PT_VECTORIZE(flag_pixels,
             (const pt_pixel_rule *rule, const void *pixels, size_t count, uint8_t *flags),
             (rule, pixels, count, flags))

void pt_bits_pack_pixels(const pt_pixel_rule *rule, const void *pixels, size_t count,
                         uint64_t *words) {
    if (rule->is_plain && rule->sample_bytes == 1) {
        pt_bits_pack_bytes(pixels, count, words);
        return;
    }
    uint8_t flags[SPAN];
    for (size_t x = 0; x < count; x += SPAN) {
        size_t some = pt_min(count - x, SPAN);
        flag_pixels(rule, (const uint8_t *)pixels + x * rule->gaps.channels * rule->sample_bytes,
                    some, flags);
        pt_bits_pack_bytes(flags, some, words + x / 64);
    }
}

void pt_bits_invert(uint64_t *words, uint32_t width) {
    for (uint32_t at = 0; at < width / 64; at++)
        words[at] = ~words[at];
    if (width % 64)
        words[width / 64] ^= ((uint64_t)1 << width % 64) - 1;
}

void pt_bits_set(uint64_t *words, uint32_t start, uint32_t end) {
    for (uint32_t x = start, count; x < end; x += count) {
        count = (uint32_t)pt_min(end - x, 64 - x % 64);
        words[x / 64] |= UINT64_MAX >> (64 - count) << x % 64;
    }
}

PT_INLINE void count_runs_body(const uint64_t *words, size_t count, size_t *runs) {
    uint64_t carry = 0, total = 0;
    for (size_t at = 0; at < count; at++) {
        total += (uint64_t)__builtin_popcountll(words[at] & ~(words[at] << 1 | carry));
        carry = words[at] >> 63;
    }
    *runs = total;
}
PT_VECTORIZE(count_runs, (const uint64_t *words, size_t count, size_t *runs), (words, count, runs))

size_t pt_bits_count_runs(const uint64_t *words, uint32_t width) {
    size_t runs;
    count_runs(words, pt_divide_up(width, 64), &runs);
    return runs;
}

/* Starts and ends alternate, as they do in an array of runs. */
PT_INLINE void find_changes_body(const uint64_t *words, uint32_t width, uint32_t *places,
                                 size_t *found) {
    uint64_t carry = 0;
    uint32_t *end = places;
    for (uint32_t x = 0; x < width; x += 64) {
        uint64_t word = words[x / 64];
        end = pt_bits_list(word ^ (word << 1 | carry), x, end);
        carry = word >> 63;
    }
    if (carry)
        *end++ = width;
    *found = (size_t)(end - places);
}
PT_VECTORIZE(find_changes, (const uint64_t *words, uint32_t width, uint32_t *places, size_t *found),
             (words, width, places, found))

size_t pt_bits_find_runs(const uint64_t *words, uint32_t width, pt_row_run *runs) {
    size_t changes;
    find_changes(words, width, (uint32_t *)runs, &changes);
    return changes / 2;
}
