/* `pixtally compare`: the rules of a comparison, and what it found. */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include <pixtally/files.h>
#include <pixtally/host.h>

#include "arguments.h"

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

typedef enum compare_status {
    COMPARE_EQUAL,
    COMPARE_CHANGED,
    COMPARE_NEW,
    COMPARE_MISSING,
    COMPARE_ERROR,
    COMPARE_STATUSES,
} compare_status;

/* One name, and the files that the two sides have for it. */
typedef struct compare_entry {
    char *name;
    char *paths[COMPARE_SIDES];
    bool exists[COMPARE_SIDES];

    compare_status status;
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

typedef struct compare_run {
    const cli_call *call;
    compare_rules rules;
    const char *roots[COMPARE_SIDES];
    bool trees;
    GArray *entries; /* of compare_entry */
    size_t counts[COMPARE_STATUSES];
} compare_run;

static inline compare_entry *compare_entry_at(const compare_run *run, size_t index) {
    return &g_array_index(run->entries, compare_entry, index);
}

/* entries.c: pairs up the files below the roots, and refuses outputs that would replace them. */
bool compare_list_entries(compare_run *run, pt_error **error);
void compare_free_entries(compare_run *run);

/* judge.c: fills in one entry and writes its pictures. Entries may be judged at once. */
void compare_judge(const compare_run *run, size_t index);

/* verdict.c */
void compare_append_text(GString *out, const compare_run *run);
void compare_append_json(GString *out, const compare_run *run);
void compare_append_junit(GString *out, const compare_run *run);

/* The members of an entry's JSON object, without braces. */
void compare_append_members(GString *out, const compare_entry *entry);

/* report.c: the first makes the folder and clears an earlier report's pictures. */
bool compare_report_begin(const char *folder, pt_error **error);
char *compare_report_picture(const char *folder, size_t index, const char *kind); /* g_free */
bool compare_report_write(const compare_run *run, const char *folder, pt_error **error);

/* update.c: makes the expected side like the actual one, wholly or not at all. */
bool compare_update(const compare_run *run, bool prune, pt_error **error);

#endif
