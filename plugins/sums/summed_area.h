/* The inclusive summed-area table, in samples of pt_sum_type. The rules of queue.h apply.
 *
 * An entry is the one above it plus the running sum of its row, which fixes the order for floats.
 * An integer entry that does not fit in 64 bits fails the queue. */
#ifndef PT_SUMMED_AREA_H
#define PT_SUMMED_AREA_H

#include <pixtally/queue.h>

/* The PT_FEATURE_* that a device must have. */
uint32_t pt_summed_area_needs(pt_type type);

/* Takes the bands from top to bottom. `*carry` starts as NULL, and the caller frees it. */
void pt_summed_area(pt_queue *queue, const pt_band *input, pt_buffer **carry,
                    const pt_band *output);

#endif
