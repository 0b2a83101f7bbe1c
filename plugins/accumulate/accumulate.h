/* What the parts of `accumulate` share. */
#ifndef PT_ACCUMULATE_H
#define PT_ACCUMULATE_H

#include <pixtally/plugin.h>

#include "accumulate/scatter/scatter.h"
#include "term.h"

typedef struct pt_accumulate_settings {
    pt_scatter_shape shape; /* size[2] is 1 for two axes */
    bool has_term;
    pt_term term;
} pt_accumulate_settings;

/* The open stream of points, read in batches. */
typedef struct pt_point_feed {
    pt_step *step;
    const pt_points *points; /* NULL until it is open */
    void *cursor;
    const char *const *names;
    uint32_t columns;
    uint64_t count;   /* of the points read so far */
    double **targets; /* for each column, where a batch's values go, or NULL */
} pt_point_feed;

/* These report errors to the step. Close the feed even if opening fails. */
bool pt_point_feed_open(pt_point_feed *feed, pt_step *step);
void pt_point_feed_close(pt_point_feed *feed);

/* The column's index, or -1. Without a header, the columns are x, y, z if the grid or their number
 * calls for it, and weight. */
int pt_point_feed_find(const pt_point_feed *feed, const char *name);

/* Fails, listing the columns that there are. */
void pt_point_feed_lacks(const pt_point_feed *feed, const char *name, const char *remedy);

/* How many points it stored in the targets; 0 at the end, or once the run has stopped. */
size_t pt_point_feed_read(pt_point_feed *feed, size_t capacity);

/* A grid that is too large to hold is made in parts, each from all the points. */
typedef struct pt_accumulator {
    pt_grid_part part;  /* that is held; no rows before the first */
    pt_scatter scatter; /* of points */
    pt_band terms;      /* or else of terms */
    uint64_t points;    /* that it was made from */
} pt_accumulator;

/* The part with this row, of at most `most_bytes` and within the memory budget. Fails the step if
 * the grid cannot be made in such parts. */
bool pt_accumulate_choose_part(pt_step *step, uint32_t row, size_t row_bytes, uint64_t most_bytes,
                               pt_grid_part *part);

/* Each makes the part with this row, in an accumulator whose buffers were freed. */
void pt_accumulate_points(pt_step *step, pt_accumulator *grid, uint32_t row);
void pt_accumulate_terms(pt_step *step, pt_accumulator *grid, uint32_t row);

#endif
