/* Telling what a reviewer would see from what renderers vary. */
#ifndef PT_JOBS_COMPARE_PERCEPTUAL_H
#define PT_JOBS_COMPARE_PERCEPTUAL_H

#include "jobs/compare/tiles.h"

/* How two images are looked at. */
typedef struct compare_sight {
    compare_shading shading;
    pt_perceptual_limits limits;
} compare_sight;

/* How much of a page has changed. A renderer's noise touches most edges, and an edit few. */
typedef enum compare_extent {
    COMPARE_WIDESPREAD,
    COMPARE_LOCAL,
    COMPARE_TINY, /* less than a glyph */
} compare_extent;

pt_perceptual_limits compare_limits(compare_extent extent, double sensitivity);

/* Counts the pixels on edges, but no further than decides the extent. */
typedef struct compare_census {
    const compare_shading *shading;
    uint64_t edges, changed_edges;
} compare_census;

/* A compare_visitor for a census, in an exact scan with a halo. */
bool compare_count_edges(void *census, const compare_bands *bands, uint64_t first, uint64_t end,
                         pt_error **error);
compare_extent compare_extent_of(const compare_census *census);

/* Marks as forgiven each differing pixel that the tests can judge. They cannot judge a difference
 * that lies beyond black or white, or in a NaN. */
void compare_forgive_shown(const compare_sight *sight, const compare_bands *bands, uint64_t first,
                           uint64_t end);

/* Marks forgiven pixels as differing again where a test fails. It runs on the context's device, and
 * only on the tiles that have such pixels. The bands need a halo. */
bool compare_recall_seen(pt_context *context, const compare_sight *sight,
                         const compare_bands *bands, uint64_t first, uint64_t end,
                         pt_error **error);

#endif
