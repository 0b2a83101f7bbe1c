/* Gathering the totals of shared/neighbours.h over an image. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_THRESHOLD_NEIGHBOURS_H
#define PT_PRIMITIVES_THRESHOLD_NEIGHBOURS_H

#include "primitives/tones/tones.h"
#include "shared/neighbours.h"

typedef struct pt_neighbours {
    const pt_tones *tones;
    uint64_t stride; /* only rows at a multiple of this are read */
    int32_t dark_below, light_above;
    pt_buffer *totals; /* for each thread or work-group, from the first band on */
} pt_neighbours;

void pt_neighbours_add(pt_neighbours *neighbours, const pt_band *band, const pt_band *mask);

/* Waits for the queue, and frees the buffer. */
void pt_neighbours_take(pt_neighbours *neighbours, uint64_t totals[PT_NEIGHBOUR_TOTALS]);

#endif
