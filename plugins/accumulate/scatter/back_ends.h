/* What scatter.c hands to each back end. */
#ifndef PT_SCATTER_BACK_ENDS_H
#define PT_SCATTER_BACK_ENDS_H

#include "scatter.h"

/* A batch on the host, with the cell of each point: in the grid for a Gaussian, and otherwise
 * among the cells that are held. */
typedef struct pt_scatter_batch {
    pt_scatter *scatter;
    const double *columns[PT_SCATTER_COLUMNS];
    uint32_t *cells;
    size_t count;
} pt_scatter_batch;

void pt_scatter_add_on_host(pt_scatter *scatter, pt_buffer *const *columns, size_t count);
void pt_scatter_spread_on_host(const pt_scatter_batch *batch);
void pt_scatter_read_on_host(pt_scatter *scatter, uint32_t first_cell, const pt_band *band);

void pt_scatter_add_on_device(pt_scatter *scatter, pt_buffer *const *columns, size_t count);
void pt_scatter_read_on_device(pt_scatter *scatter, uint32_t first_cell, const pt_band *band);

/* 32-bit keys with 64-bit values, on a device. */
typedef struct pt_pairs {
    pt_buffer *keys, *values;
} pt_pairs;

pt_pairs pt_pairs_new(pt_queue *queue, size_t count);
void pt_pairs_free(pt_queue *queue, pt_pairs *pairs);

/* A stably sorted copy, for keys up to `largest`. The values start at `first_value`. A key of
 * UINT32_MAX drops its pair, and such keys fill the end of the copy. */
pt_pairs pt_pairs_sorted(pt_queue *queue, pt_pairs pairs, size_t first_value, uint32_t count,
                         uint32_t largest);

#endif
