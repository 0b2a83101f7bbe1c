/* Any number of points in a fixed amount of memory: what curves do in equal steps along x, which
 * widen as the range grows. There are always more steps than a plot in a file has pixels. */
#ifndef PT_PLOT_BINS_H
#define PT_PLOT_BINS_H

#include <pixtally/error.h>

/* Of the finite values in a bin. The rest means nothing if `count` is 0. */
typedef struct pt_summary {
    double count;
    double first, last, low, high, mean;
} pt_summary;

/* Starts as zeros, but for `columns`. Column 0 is x. */
typedef struct pt_bins {
    uint32_t columns;
    pt_summary *ring; /* NULL until the first point */
    double width;     /* a power of two */
    double low, high; /* of x */
} pt_bins;

/* Adds a finite x to its bin, and returns the bin's columns, for the caller to add values to. */
pt_summary *pt_bins_add(pt_bins *bins, double x, pt_error **error);

/* Ignores NaN and the infinities. */
void pt_summary_add(pt_summary *summary, double value);

/* The bins from the lowest x to the highest, of which some may be empty. */
size_t pt_bins_count(const pt_bins *bins);
const pt_summary *pt_bins_at(const pt_bins *bins, size_t index);

void pt_bins_clear(pt_bins *bins);

#endif
