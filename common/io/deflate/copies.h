/* Copying literals and matches. Each may read and write up to PT_COPY_MARGIN bytes too many. */
#ifndef PT_IO_DEFLATE_COPIES_H
#define PT_IO_DEFLATE_COPIES_H

#include "io/deflate/words.h"

enum { HALF_STEP = 16, STEP = 2 * HALF_STEP, PT_COPY_MARGIN = 2 * STEP };

typedef uint8_t step_vector __attribute__((vector_size(STEP), aligned(1), may_alias));

PT_INLINE void copy_step(uint8_t *to, const uint8_t *from) {
    *(step_vector *)to = *(const step_vector *)from;
}

PT_INLINE void copy_literals(uint8_t *to, const uint8_t *from, size_t count) {
    copy_step(to, from);
    for (size_t i = STEP; i < count; i += (size_t)2 * STEP) {
        copy_step(to + i, from + i);
        copy_step(to + i + STEP, from + i + STEP);
    }
}

/* A period of under a word is repeated in a register. */
PT_INLINE void repeat_period(uint8_t *to, size_t length, size_t period) {
    static const struct {
        uint64_t repeat;
        size_t whole_periods;
    } words[WORD] = {{0, 0},
                     {0x0101010101010101u, 8},
                     {0x0001000100010001u, 8},
                     {0x0001000001000001u, 6},
                     {0x0000000100000001u, 8},
                     {0x0000010000000001u, 5},
                     {0x0001000000000001u, 6},
                     {0x0100000000000001u, 7}};
    uint64_t word = (load_word(to - period) & ~(UINT64_MAX << 8 * period)) * words[period].repeat;
    size_t step = words[period].whole_periods;
    for (size_t i = 0; i < length; i += 4 * step)
        for (size_t j = 0; j < 4; j++)
            store_word(to + i + j * step, word);
}

PT_INLINE void copy_match(uint8_t *to, size_t length, size_t distance) {
    const uint8_t *from = to - distance;
    if (length <= pt_min(distance, HALF_STEP)) {
        memmove(to, from, HALF_STEP);
    } else if (distance >= HALF_STEP) {
        for (size_t i = 0; i < length; i += STEP) {
            memcpy(to + i, from + i, HALF_STEP);
            memcpy(to + i + HALF_STEP, from + i + HALF_STEP, HALF_STEP);
        }
    } else if (distance >= WORD) {
        for (size_t i = 0; i < length; i += WORD)
            memcpy(to + i, from + i, WORD);
    } else {
        repeat_period(to, length, distance);
    }
}

#endif
