/* The means of square cells of an image, on the host, for a filter that must see a whole picture to
 * decide what to do. It takes any type with up to four channels, and leaves out no-data, NaN and
 * fully transparent pixels. Both back ends find the same, at any band height. The rules of queue.h
 * apply. */
#ifndef PT_PRIMITIVES_THUMBNAIL_THUMBNAIL_H
#define PT_PRIMITIVES_THUMBNAIL_THUMBNAIL_H

#include "primitives/thumbnail/cells.h"
#include "primitives/thumbnail/plane.h"

#define PT_THUMBNAIL_COLORS 4

typedef struct pt_thumbnail {
    pt_cells cells;
    const pt_meaning *meaning;
    /* A cell in which no pixel counts has means between those of the nearest others. */
    pt_plane means[PT_THUMBNAIL_COLORS];
    pt_plane counts;
    size_t empty; /* how many such cells there are */
    pt_buffer *sums;
} pt_thumbnail;

/* Adds the pass, with its needs and cost, to a plan. */
void pt_thumbnail_plan(const pt_format *input, pt_plan *plan);

/* Of the step's input. The caller clears the result. */
pt_thumbnail pt_thumbnail_begin(const pt_step *step, uint32_t shift);

/* Bands come from top to bottom. */
void pt_thumbnail_add(pt_thumbnail *thumbnail, const pt_band *band);

/* Waits for the queue and fills in the planes. False if it has failed, or no pixel counts. */
bool pt_thumbnail_finish(pt_thumbnail *thumbnail);

/* A new plane: the luma of RGB, and otherwise the mean of the colours. */
pt_plane pt_thumbnail_luma(const pt_thumbnail *thumbnail);

/* Frees the planes, and keeps the rest. */
void pt_thumbnail_clear(pt_thumbnail *thumbnail);

#endif
