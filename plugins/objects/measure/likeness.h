/* Which pixels of a row of keys are of an object, and of the same one as a neighbour. */
#ifndef PT_PLUGINS_OBJECTS_LIKENESS_H
#define PT_PLUGINS_OBJECTS_LIKENESS_H

#include <stddef.h>
#include <stdint.h>

/* Rows of bits as in pt_bits, each with a word of zeros before and after it. */
typedef struct pt_likeness {
    uint64_t *set, *left, *up, *up_left, *up_right;
} pt_likeness;

/* Word `i` of such a row, with each bit that of the pixel to its left, or to its right. */
static inline uint64_t pt_from_left(const uint64_t *words, size_t i) {
    return words[i] << 1 | (words - 1)[i] >> 63;
}

static inline uint64_t pt_from_right(const uint64_t *words, size_t i) {
    return words[i] >> 1 | words[i + 1] << 63;
}

/* `above` is NULL where `upper`, the likeness of that row, is all zeros. */
void pt_likeness_find(const uint32_t *row, const uint32_t *above, size_t width,
                      const pt_likeness *upper, const pt_likeness *own);

#endif
