/* One page of each side, made ready to be compared. */
#ifndef PT_JOBS_COMPARE_PAIR_H
#define PT_JOBS_COMPARE_PAIR_H

#include "jobs/compare/scan.h"

/* The caller sets the first members, and zeroes the rest. */
typedef struct compare_pair {
    pt_context *context;
    const compare_rules *rules;
    pt_reader *readers[COMPARE_SIDES]; /* NULL for a side without a file */
    pt_reader *mask_reader;            /* or NULL */
    bool twins; /* the files have the same bytes, so one decoding serves both */

    compare_page pages[COMPARE_SIDES], mask;
    bool matches; /* the pages have one width and a common form, so that there is a scan */
    compare_scan scan;
} compare_pair;

/* Opens the page on each side that has it. Fills in the finding's page, formats, reason and hunks,
 * which the scan borrows. */
bool compare_pair_open(compare_pair *pair, uint64_t page, compare_finding *finding,
                       pt_error **error);

/* Closes the pages, but not the readers. */
void compare_pair_close(compare_pair *pair);

#endif
