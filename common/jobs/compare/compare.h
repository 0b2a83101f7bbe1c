/* A comparison, and what it found. */
#ifndef PT_JOBS_COMPARE_H
#define PT_JOBS_COMPARE_H

#include "base/escape.h"
#include "base/value.h"
#include "jobs/compare/rules.h"
#include "jobs/reporter.h"

enum { COMPARE_EXPECTED, COMPARE_ACTUAL, COMPARE_SIDES };

/* The folder of a report's pictures, beside its index.html. */
#define COMPARE_PICTURES "index-pictures"

/* Differences are in the units of the deeper image. Only ignored regions are left out of `largest`
 * and `squares`. */
typedef struct compare_tally {
    uint64_t pixels; /* compared */
    uint64_t differing, forgiven;
    compare_box bounds; /* of the differing ones */
    double largest;
    double samples, squares, relative_squares; /* the last as shares of white */
} compare_tally;

enum { COMPARE_VERDICTS = PT_VERDICT_ERROR + 1 };

/* Consecutive rows that both sides have, or only one. A page's hunks follow each other as the lines
 * of a text diff do, and `top` counts the rows of all of them. */
typedef struct compare_hunk {
    uint64_t top, rows;
    uint64_t tops[COMPARE_SIDES]; /* in each image; where it lacks them, of its next row */
    bool has[COMPARE_SIDES];
} compare_hunk;

/* What one page showed. Its regions count rows as the hunks do, and its bounds as the actual image.
 */
typedef struct compare_finding {
    uint64_t page;
    pt_format formats[COMPARE_SIDES];
    char *reason;  /* a difference in size, channels or colour description; else NULL */
    bool measured; /* every pixel had a counterpart */
    compare_tally tally;
    GArray *hunks;   /* of compare_hunk; NULL unless the rows were aligned */
    GArray *regions; /* of compare_box; NULL if the pages do not match up */

    /* What a report has for it: */
    bool has_view[COMPARE_SIDES];
    uint64_t overview_shrink; /* 0 without a picture of the difference */
    bool stretched;
} compare_finding;

/* One name, and the files that the two sides have for it. */
typedef struct compare_entry {
    char *name;
    char *paths[COMPARE_SIDES];
    bool exists[COMPARE_SIDES];
    compare_rules rules;
    char *mask; /* its own file, or NULL */

    pt_verdict status;
    char *reason;  /* an error, or the first difference that is not one of pixels; else NULL */
    bool measured; /* on every page */
    compare_tally tally;
    uint64_t pages[COMPARE_SIDES];
    GArray *findings; /* of each page that fails, or else of the first; NULL if none was read */
} compare_entry;

struct pt_comparison {
    /* Only during pt_compare: */
    pt_context *context;
    const char *const *settings;
    pt_reporter reporter;
    compare_rule_book book;
    const char *roots[COMPARE_SIDES];

    bool trees;
    bool has_actual_images; /* before `only` left some out */
    GArray *entries;        /* of compare_entry */
    size_t counts[COMPARE_VERDICTS];
    bool passed;
};

static inline compare_entry *compare_entry_at(const pt_comparison *run, size_t index) {
    return &g_array_index(run->entries, compare_entry, index);
}

/* entries.c: pairs up the files below the roots. */
bool compare_list_entries(pt_comparison *run, pt_error **error);

/* selection.c: keeps the entries that are asked for, and gives each its rules. */
bool compare_select_entries(pt_comparison *run, pt_error **error);

/* guard.c: the first refuses outputs that would replace an image. The second, once the images are
 * judged, refuses an update that would change more of them than it is meant to. */
bool compare_guard_outputs(const pt_comparison *run, pt_error **error);
bool compare_guard_update(const pt_comparison *run, pt_error **error);

/* judge.c: fills in one entry and writes its pictures. Entries may be judged at once. */
void compare_judge(pt_comparison *run, size_t index);

/* Where the picture of an entry's difference goes, or NULL. Freed with g_free. */
char *compare_diff_path(const pt_comparison *run, const compare_entry *entry);

/* findings.c */
void compare_finding_clear(compare_finding *finding);
const compare_finding *compare_first_finding(const compare_entry *entry); /* never NULL */
compare_box compare_box_in_actual(const compare_finding *finding, compare_box box);
compare_box compare_bounds_in_actual(const compare_finding *finding);
uint64_t compare_rows_only_in(const compare_finding *finding, int side);
double compare_rmse(const compare_tally *tally);
double compare_psnr(const compare_tally *tally);

/* verdict.c: identical images have no details. */
void compare_append_details(GString *out, const compare_entry *entry);
void compare_append_counts(GString *out, const pt_comparison *run);
const char *compare_status_name(pt_verdict status);

/* json.c */
json_t *compare_box_json(compare_box box);
json_t *compare_finding_json(const compare_entry *entry, const compare_finding *finding);

json_t *compare_json(const pt_comparison *run);

/* markdown.c */
void compare_append_markdown(GString *out, const pt_comparison *run);

/* update.c: makes the expected side like the actual one, wholly or not at all. */
bool compare_update(pt_comparison *run, pt_error **error);
bool compare_is_copied(const compare_entry *entry);
bool compare_is_pruned(const pt_comparison *run, const compare_entry *entry);

#endif
