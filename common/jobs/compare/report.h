/* The HTML report: report/page.html with the results inside, and pictures named by number. */
#ifndef PT_JOBS_COMPARE_REPORT_H
#define PT_JOBS_COMPARE_REPORT_H

#include "jobs/compare/pair.h"

/* The first lists an earlier report's pictures, which the second removes as it makes the folder.
 * The caller frees the list. */
GPtrArray *compare_report_old_pictures(const char *folder);
bool compare_report_begin(const char *folder, pt_error **error);

/* Writes the pictures of an open pair, whose finding has this `number` among those of `entry`. */
bool compare_report_draw(compare_pair *pair, compare_finding *finding, const char *folder,
                         size_t entry, size_t number, pt_error **error);
bool compare_report_write(const pt_comparison *run, const char *folder, pt_error **error);

/* accept.c: the shell command that accepts changes, or null if there is none; and the words that
 * limit it to one entry, of which two files need none. */
json_t *compare_accept_command(const pt_comparison *run);
json_t *compare_accept_selector(const pt_comparison *run, const compare_entry *entry);

#endif
