/* What sums.c asks of each back end. The queue has not failed, and `offset` counts values. */
#ifndef PT_PRIMITIVES_SUMS_BACK_ENDS_H
#define PT_PRIMITIVES_SUMS_BACK_ENDS_H

#include <pixtally/sums.h>

#include "primitives/sums/tally.h"

struct pt_column_sums {
    pt_format format;
    size_t samples; /* in a row */
    uint64_t rows;  /* so far */
    /* On the C back end: a tally for each share of the rows. */
    pt_tally *shares;
    size_t share_count;
    /* On a device: */
    pt_buffer *cells, *longs;
};

typedef struct pt_sums_back_end {
    void (*rows)(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset);
    void (*columns)(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset);
    void (*add)(pt_queue *queue, pt_column_sums *totals, const pt_band *band);
    void (*get)(pt_queue *queue, pt_column_sums *totals, pt_buffer *sums, size_t offset);
} pt_sums_back_end;

extern const pt_sums_back_end pt_sums_on_cpu, pt_sums_on_device;

#endif
