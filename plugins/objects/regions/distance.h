/* Exact squared distances to the background, a strip at a time. What lies outside the image is not
 * background, and distances stop growing at 65535. */
#ifndef PT_PLUGINS_OBJECTS_DISTANCE_H
#define PT_PLUGINS_OBJECTS_DISTANCE_H

#include "objects/regions/bits.h"

typedef struct pt_distances {
    const pt_bits *bits;
    uint32_t strip_rows;
    /* For each strip and column: how far the background is upwards from the row above the strip,
     * and downwards from the row below it. */
    pt_store *clearances;
} pt_distances;

/* Reads the whole mask twice. The caller frees the store. */
bool pt_distances_prepare(pt_distances *distances, pt_error **error);

/* For the strip from row `top` on, with a margin of one pixel all round, which is 0 outside the
 * image. The caller frees the result. Thread-safe. */
uint32_t *pt_distances_of_strip(const pt_distances *distances, uint64_t top, pt_error **error);

#endif
