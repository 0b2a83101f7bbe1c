/* Adds streamed points into one grid of cells.
 *
 * Each cell takes its contributions in the order of the points, as a sum of doubles with its
 * rounding errors kept beside it. So batches, threads and devices cannot show, and a cell's
 * accuracy owes nothing to its neighbours. Points without weight or spread are counted in integers.
 * A device needs PT_FEATURE_FP64. Errors go to the queue, whose rules apply. */
#ifndef PT_SCATTER_H
#define PT_SCATTER_H

#include <pixtally/queue.h>

#include "shared/cells.h"

#define PT_SCATTER_MAX_SIGMA 256

enum { PT_SCATTER_X, PT_SCATTER_Y, PT_SCATTER_Z, PT_SCATTER_WEIGHT, PT_SCATTER_COLUMNS };

typedef struct pt_scatter_shape {
    unsigned axes; /* 2 or 3 */
    uint32_t size[3];
    double low[3], high[3];
    double sigma; /* in cells; 0 for none */
} pt_scatter_shape;

/* Some of a grid's rows, which are counted through the slices. Of a volume, whole slices. */
typedef struct pt_grid_part {
    uint32_t top, rows;
} pt_grid_part;

#define PT_WHOLE_GRID ((pt_grid_part){0, 0})

typedef struct pt_scatter {
    pt_queue *queue;
    pt_cells cells;
    pt_buffer *sums;       /* see PT_CELL_SUM; NULL where points are counted */
    pt_buffer *low, *high; /* the counts' words; `high` comes with the 2^32nd point */
    pt_buffer *outside;    /* two words, on a device */
    uint64_t points, host_outside;
} pt_scatter;

/* Refuses too many cells, and cells too narrow for doubles to tell apart. */
bool pt_scatter_check(const pt_scatter_shape *shape, pt_error **error);

size_t pt_scatter_row_bytes(const pt_scatter_shape *shape, bool weighted);

/* Holds one part of the grid, and drops what points add to the rest. The shape must have passed the
 * check. Free the result even after an error. */
pt_scatter pt_scatter_new(pt_queue *queue, const pt_scatter_shape *shape, bool weighted,
                          pt_grid_part part);
void pt_scatter_free(pt_scatter *scatter);

/* The columns hold doubles. Z is NULL for two axes, and the weights, which are finite, unless
 * `weighted`. */
void pt_scatter_add(pt_scatter *scatter, pt_buffer *const columns[PT_SCATTER_COLUMNS],
                    size_t count);

/* How many points were outside the extent, or not numbers. Waits for the work. */
uint64_t pt_scatter_outside(pt_scatter *scatter);

/* Fills a band of doubles from slice `z`, within the part that is held. */
void pt_scatter_read(pt_scatter *scatter, uint32_t z, const pt_band *band);

#endif
