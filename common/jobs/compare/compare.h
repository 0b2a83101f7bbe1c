/* The rules of a comparison, and what it found. */
#ifndef PT_JOBS_COMPARE_H
#define PT_JOBS_COMPARE_H

#include "base/escape.h"
#include "base/value.h"
#include "jobs/reporter.h"

enum { COMPARE_EXPECTED, COMPARE_ACTUAL, COMPARE_SIDES };

/* The folder of a report's pictures, beside its index.html. */
#define COMPARE_PICTURES "index-pictures"

/* Empty if `right` is 0. */
typedef struct compare_box {
    uint64_t left, top, right, bottom; /* the last two are past the end */
} compare_box;

typedef struct compare_rules {
    double tolerance;
    double allowance; /* differing pixels on each page */
    bool allowance_is_percent;
    bool ignore_antialiasing;
    GArray *ignored; /* of compare_box */
} compare_rules;

/* Differences are in the units of the deeper image. Only ignored regions are left out of `largest`
 * and `squares`. */
typedef struct compare_tally {
    uint64_t pixels; /* compared */
    uint64_t differing, antialiased;
    compare_box bounds; /* of the differing ones */
    double largest;
    double samples, squares, relative_squares; /* the last as shares of white */
} compare_tally;

enum { COMPARE_VERDICTS = PT_VERDICT_ERROR + 1 };

/* One name, and the files that the two sides have for it. */
typedef struct compare_entry {
    char *name;
    char *paths[COMPARE_SIDES];
    bool exists[COMPARE_SIDES];

    pt_verdict status;
    char *reason; /* an error, or why the pixels could not be matched up; else NULL */
    compare_tally tally;
    uint64_t page; /* the first that differs, which pictures show */
    uint64_t pages[COMPARE_SIDES];
    pt_format formats[COMPARE_SIDES]; /* of that page */

    /* What a report has for it: */
    bool has_view[COMPARE_SIDES];
    uint64_t overview_shrink; /* 0 without a picture of the difference */
    bool stretched;
} compare_entry;

struct pt_comparison {
    /* Only during pt_compare: */
    pt_context *context;
    const char *const *settings;
    pt_reporter reporter;
    compare_rules rules;
    const char *roots[COMPARE_SIDES];

    bool trees;
    GArray *entries; /* of compare_entry */
    size_t counts[COMPARE_VERDICTS];
    bool passed;
};

static inline compare_entry *compare_entry_at(const pt_comparison *run, size_t index) {
    return &g_array_index(run->entries, compare_entry, index);
}

/* entries.c: pairs up the files below the roots. */
bool compare_list_entries(pt_comparison *run, pt_error **error);
void compare_free_entries(pt_comparison *run);

/* guard.c: the first refuses outputs that would replace an image. The second, once the images are
 * judged, refuses an update that would change more of them than it is meant to. */
bool compare_guard_outputs(const pt_comparison *run, pt_error **error);
bool compare_guard_update(const pt_comparison *run, pt_error **error);

/* judge.c: fills in one entry and writes its pictures. Entries may be judged at once. */
void compare_judge(pt_comparison *run, size_t index);

/* Where the picture of an entry's difference goes, or NULL. Freed with g_free. */
char *compare_diff_path(const pt_comparison *run, const compare_entry *entry);

/* verdict.c */
json_t *compare_entry_json(const compare_entry *entry);

/* report.c: the first lists an earlier report's pictures, which the second removes as it makes the
 * folder. The caller frees the list, and the path of the third with g_free. */
GPtrArray *compare_report_old_pictures(const char *folder);
bool compare_report_begin(const char *folder, pt_error **error);
char *compare_report_picture(const char *folder, size_t index, const char *kind);
bool compare_report_write(const pt_comparison *run, const char *folder, pt_error **error);

/* update.c: makes the expected side like the actual one, wholly or not at all. */
bool compare_update(pt_comparison *run, pt_error **error);
bool compare_is_copied(const compare_entry *entry);
bool compare_is_pruned(const pt_comparison *run, const compare_entry *entry);

#endif
