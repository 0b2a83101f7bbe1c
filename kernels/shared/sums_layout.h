/* How the kernels of sums.cl share out their work. */
#ifndef PT_SHARED_SUMS_LAYOUT_H
#define PT_SHARED_SUMS_LAYOUT_H

#include "shared/portable.h"

#define PT_SUMS_FINISH 0 /* store rounded 64-bit values */
#define PT_SUMS_STORE 1  /* store cells, for a later launch */
#define PT_SUMS_ADD 2    /* add to stored cells */

/* A team of work-items makes a few neighbouring sums. Each of its ranks takes every so many of the
 * steps along them. Where that leaves the device idle, the steps are cut into slices too. */
typedef struct pt_sums_layout {
    uint64_t sums;
    uint64_t steps, slice_steps;
    uint64_t first; /* where in the destination to start */
    uint32_t slice_groups;
    uint32_t teams; /* in a group; a power of two */
    uint32_t ranks_are_adjacent;
    uint32_t action;
} pt_sums_layout;

#endif
