/* What counts as a difference: the options of a comparison, and a file of them for some names. */
#ifndef PT_JOBS_COMPARE_RULES_H
#define PT_JOBS_COMPARE_RULES_H

#include <glib.h>
#include <pixtally/error.h>

/* Empty if `right` is 0. */
typedef struct compare_box {
    uint64_t left, top, right, bottom; /* the last two are past the end */
} compare_box;

typedef struct compare_rules {
    double tolerance;
    double allowance; /* differing pixels on each page */
    bool allowance_is_percent;
    bool ignore_antialiasing, ignore_profile, perceptual;
    double sensitivity;
    GArray *ignored;  /* of compare_box, or NULL */
    const char *mask; /* a file or a folder, or NULL; it lives as long as the rule book */
} compare_rules;

typedef struct compare_rule {
    char *glob;
    unsigned line;
    GPtrArray *settings; /* keys and values in turn, then NULL */
    bool used;
} compare_rule;

/* Starts zeroed. */
typedef struct compare_rule_book {
    compare_rules base; /* those of the settings */
    GArray *lines;      /* of compare_rule */
} compare_rule_book;

/* Takes the settings, and the file that they name. They must outlive the book. */
bool compare_rule_book_read(compare_rule_book *book, const char *const *settings, pt_error **error);

/* Adds the lines of `text`, whose masks are relative to `folder`. */
bool compare_rule_book_parse(compare_rule_book *book, const char *text, const char *folder,
                             pt_error **error);
void compare_rule_book_clear(compare_rule_book *book);

/* `name` comes from compare_normal_name. The caller clears the result. */
compare_rules compare_rules_for(compare_rule_book *book, const char *name);
void compare_rules_clear(compare_rules *rules);

/* A name or a glob with its accents composed, and no "./" before or "/" after it. Freed with
 * g_free. */
char *compare_normal_name(const char *text);

/* For normal names. A star matches slashes too, and a folder's name all that is below it. */
bool compare_glob_matches(const char *glob, const char *name);

#endif
