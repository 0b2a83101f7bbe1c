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

/* Adds all the points into a new grid, which the caller frees. */
pt_scatter pt_accumulate_points(pt_step *step);

/* Adds all the terms into a band of the step's, whose rows run through the slices. */
pt_band pt_accumulate_terms(pt_step *step);

#endif
