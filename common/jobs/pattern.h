/* Paths that stand for one file, or for one for each input: a folder or a template. */
#ifndef PT_JOBS_PATTERN_H
#define PT_JOBS_PATTERN_H

#include "jobs/inputs.h"

typedef enum pt_pattern_kind {
    PT_ONE_FILE,
    PT_FOLDER,
    PT_TEMPLATE,
} pt_pattern_kind;

typedef struct pt_pattern {
    pt_pattern_kind kind;
    const char *text; /* borrowed */
    bool has_page;    /* each of its files is one for each page */
} pt_pattern;

pt_pattern pt_pattern_of(const char *text);

/* Refuses an unknown field, and inputs that have no place in the tree that it mirrors. */
bool pt_pattern_check(pt_pattern pattern, const pt_inputs *inputs, pt_error **error);

/* The rest return what the caller frees with g_free. `input` may be NULL for PT_ONE_FILE. */
char *pt_pattern_path(pt_pattern pattern, const pt_named_input *input, const char *extension,
                      uint64_t page);

/* The part before a template's first field, up to a slash; for any other pattern, all of it. */
char *pt_pattern_folder(pt_pattern pattern);

/* Whether the extension makes a difference to pt_pattern_path. */
bool pt_pattern_takes_extension(pt_pattern pattern);

#endif
