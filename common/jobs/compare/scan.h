/* Reading pages in bands, alone or side by side, and marking their pixels. */
#ifndef PT_JOBS_COMPARE_SCAN_H
#define PT_JOBS_COMPARE_SCAN_H

#include "jobs/compare/page.h"
#include "jobs/compare/perceptual.h"

/* Is given rows `first` to `end`, in order. */
typedef bool (*compare_visitor)(void *user, const compare_bands *bands, uint64_t first,
                                uint64_t end, pt_error **error);

typedef enum compare_leniency {
    COMPARE_EXACTLY,
    COMPARE_FORGIVING_ANTIALIASING,
    COMPARE_PERCEPTUALLY,
} compare_leniency;

typedef struct compare_scan {
    pt_context *context;
    compare_page *pages[COMPARE_SIDES]; /* of one width; the same page twice is decoded once */
    compare_form form;                  /* as high as all hunks together */
    const GArray *hunks;                /* of compare_hunk; NULL if all rows are paired */

    double tolerance;
    const GArray *ignored; /* of compare_box, or NULL; these two lie over the expected page */
    compare_page *mask;    /* or NULL */
    compare_leniency leniency;
    compare_sight sight; /* what is never forgiven */
    bool with_halo;      /* bands have PT_TILE_HALO more rows each way, even if it is exact */

    compare_visitor visit; /* or NULL */
    void *user;
} compare_scan;

/* Reads the pages to their end. `tally` may be NULL. Unless `regions` is, it gets the compare_box
 * of each cluster of differing pixels. */
bool compare_scan_run(const compare_scan *scan, compare_tally *tally, GArray *regions,
                      pt_error **error);

/* A scan of one page against itself. */
compare_scan compare_scan_alone(pt_context *context, compare_page *page, compare_visitor visit,
                                void *user);

/* The least and the greatest finite colour of those pages that are open. */
bool compare_measure_range(pt_context *context, compare_page *pages, compare_range *range,
                           pt_error **error);

#endif
