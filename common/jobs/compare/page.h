/* Reading pages in bands, alone or side by side. */
#ifndef PT_JOBS_COMPARE_PAGE_H
#define PT_JOBS_COMPARE_PAGE_H

#include "jobs/compare/rows.h"
#include "jobs/compare/samples.h"

/* An open page of one file, read from top to bottom. */
typedef struct compare_page {
    const pt_input *input; /* NULL unless it is open */
    pt_frame frame;
    void *cursor;
} compare_page;

bool compare_page_open(compare_page *page, pt_reader *reader, uint64_t index, pt_error **error);
void compare_page_close(compare_page *page);

/* Is given rows `first` to `end` in order, with a row of compare_marks for each. */
typedef bool (*compare_visitor)(void *user, const compare_bands *bands, uint64_t first,
                                uint64_t end, const uint8_t *marks, pt_error **error);

typedef struct compare_scan {
    pt_context *context;
    const compare_rules *rules;
    compare_page *pages[COMPARE_SIDES]; /* of one size; the same page twice is decoded once */
    compare_form form;
    compare_visitor visit; /* or NULL */
    void *user;
} compare_scan;

/* Reads the pages to their end. */
bool compare_scan_run(const compare_scan *scan, compare_tally *tally, pt_error **error);

/* The same for one page against itself, which shows that it can be read. */
bool compare_scan_alone(const pt_comparison *run, compare_page *page, compare_visitor visit,
                        void *user, pt_error **error);

#endif
