/* A mask of one bit a pixel, which spills to disk. Bit i of word k is pixel 64 k + i of its row,
 * and a row's spare bits are 0. */
#ifndef PT_PLUGINS_OBJECTS_BITS_H
#define PT_PLUGINS_OBJECTS_BITS_H

#include <pixtally/store.h>

#include "objects/pixel_rule.h"

typedef struct pt_bits {
    pt_context *context;
    uint32_t width;
    uint64_t height;
    size_t words; /* in a row */
    pt_store *store;
} pt_bits;

/* Without a store yet. */
pt_bits pt_bits_make(pt_context *context, const pt_format *format);
bool pt_bits_open(pt_bits *bits, pt_error **error);

/* Threads may use different rows at once. The caller frees what it reads with pt_free. */
uint64_t *pt_bits_read(const pt_bits *bits, uint64_t top, uint64_t rows, pt_error **error);
bool pt_bits_write(const pt_bits *bits, uint64_t top, uint64_t rows, const uint64_t *words,
                   pt_error **error);

/* The rest work on one row. These two set the bits of the bytes that are not 0, and of the pixels
 * that belong to objects. */
void pt_bits_pack_bytes(const uint8_t *bytes, size_t count, uint64_t *words);
void pt_bits_pack_pixels(const pt_pixel_rule *rule, const void *pixels, size_t count,
                         uint64_t *words);

void pt_bits_invert(uint64_t *words, uint32_t width);
void pt_bits_set(uint64_t *words, uint32_t start, uint32_t end);

/* Appends the places of a word's bits, counted from `first`, and returns the list's new end. Four
 * are always stored, which spares most branches, so the list needs room for four more. */
static inline uint32_t *pt_bits_list(uint64_t word, uint32_t first, uint32_t *places) {
    uint32_t *end = places + __builtin_popcountll(word);
    do {
        for (int i = 0; i < 4; i++, word &= word - 1)
            *places++ = first + (uint32_t)__builtin_ctzll(word | (uint64_t)1 << 63);
    } while (word);
    return end;
}

/* Pixels `start` up to `end`. */
typedef struct pt_row_run {
    uint32_t start, end;
} pt_row_run;

size_t pt_bits_count_runs(const uint64_t *words, uint32_t width);

/* Returns how many. `runs` needs room for two more. */
size_t pt_bits_find_runs(const uint64_t *words, uint32_t width, pt_row_run *runs);

#endif
