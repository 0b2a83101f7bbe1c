/* Where an image's levels lie, from a histogram with a cell for each integer or for each run of
 * neighbouring floats. It shows the outliers, and which bins suit the rest. */
#ifndef PT_PLUGINS_TONES_DISTRIBUTION_H
#define PT_PLUGINS_TONES_DISTRIBUTION_H

#include "primitives/histogram/histogram.h"

/* A cell that is not empty, with the least and the greatest level that it can hold. */
typedef struct pt_cell {
    uint32_t index;
    uint64_t count; /* over all planes */
    double low, high;
} pt_cell;

typedef struct pt_distribution {
    pt_cell *cells; /* in rising order; the caller frees them with pt_free */
    uint32_t count;
    uint64_t total;
} pt_distribution;

/* The histogram is by value, or by cell for floats whose finite range is given. Infinities count as
 * its ends. Of integers, only the lowest and the highest 1% keep their own cells. Empty if the
 * queue has failed. */
pt_distribution pt_distribution_read(pt_histogram *histogram, double least, double greatest);

/* The rest is for distributions that are not empty. */

/* The first cell at which the cumulative count reaches this share. */
const pt_cell *pt_distribution_quantile(const pt_distribution *levels, double share);

/* The range without its outliers: the middle 98% of the levels, and as much of each tail as follows
 * on without a wide gap. */
void pt_distribution_inliers(const pt_distribution *levels, double *low, double *high);

/* Whether PT_MAX_BINS equal bins over the whole range would keep the levels of each of `planes`
 * apart, and whether enough of them would lie between two shares of the levels. */
bool pt_distribution_stays_apart(const pt_distribution *levels, uint32_t planes);
bool pt_distribution_is_resolved(const pt_distribution *levels, double low_share,
                                 double high_share);

/* Shares PT_MAX_BINS out among the cells, for pt_tones_use_cells. The caller frees the result. */
uint32_t *pt_distribution_share_bins(const pt_distribution *levels, pt_error **error);

/* The least and the greatest float of such a bin, within a range. */
void pt_shared_bin_ends(const uint32_t *starts, uint32_t bin, double least, double greatest,
                        double ends[2]);

#endif
