/* Boxes around clusters of differing pixels, found row by row. */
#ifndef PT_JOBS_COMPARE_REGIONS_H
#define PT_JOBS_COMPARE_REGIONS_H

#include "jobs/compare/rows.h"

typedef struct compare_clusters {
    GArray *regions;     /* of compare_box; borrowed */
    GArray *open, *next; /* boxes that later rows may still join, from left to right */
} compare_clusters;

/* With NULL, nothing may be added. */
compare_clusters compare_clusters_begin(GArray *regions);

/* `bounds` is the part of one row that has differing pixels. Rows come from top to bottom. */
void compare_clusters_add(compare_clusters *clusters, const uint8_t *marks, compare_box bounds);

/* Leaves the regions in reading order. */
void compare_clusters_end(compare_clusters *clusters);

#endif
