/* Pictures for people: the difference, and 8-bit views that any browser can show. */
#ifndef PT_JOBS_COMPARE_PICTURES_H
#define PT_JOBS_COMPARE_PICTURES_H

#include "jobs/compare/page.h"

/* The values shown as black and white, as shares of the type's white. */
typedef struct compare_range {
    double low, high;
} compare_range;

#define COMPARE_FULL_RANGE ((compare_range){0, 1})

/* Widens `range` to take in the page's finite colours. */
bool compare_measure_range(const pt_comparison *run, compare_page *page, compare_range *range,
                           pt_error **error);

bool compare_write_view(const pt_comparison *run, compare_page *page, compare_range range,
                        const char *path, pt_error **error);

/* Runs the scan, and draws its marks bright over a dim grey of the expected image. Bright, so that
 * a maximum keeps them. */
bool compare_write_difference(compare_scan scan, compare_range range, const char *path,
                              compare_tally *tally, pt_error **error);

/* Max-pools an image file. */
bool compare_write_shrunk(pt_context *context, const char *from, uint64_t shrink, const char *to,
                          pt_error **error);

#endif
