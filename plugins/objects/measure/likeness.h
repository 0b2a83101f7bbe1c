/* Which pixels of a row of keys are of an object, and of the same one as a neighbour. */
#ifndef PT_PLUGINS_OBJECTS_LIKENESS_H
#define PT_PLUGINS_OBJECTS_LIKENESS_H

#include <stddef.h>
#include <stdint.h>

/* Each has a bit for each of 64 pixels. */
typedef struct pt_likeness {
    uint64_t set, left, up, up_left, up_right;
} pt_likeness;

/* `above` is NULL for the first row. */
void pt_likeness_find(const uint32_t *row, const uint32_t *above, size_t width, pt_likeness *words);

#endif
