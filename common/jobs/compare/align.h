/* Pairing the rows of two pages of different heights, as a text diff pairs lines. */
#ifndef PT_JOBS_COMPARE_ALIGN_H
#define PT_JOBS_COMPARE_ALIGN_H

#include "jobs/compare/scan.h"

/* Adds compare_hunks for the two pages of `pair`, which it reads. */
bool compare_align(const compare_scan *pair, GArray *hunks, pt_error **error);

#endif
