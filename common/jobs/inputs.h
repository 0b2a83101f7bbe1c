/* The files that a job reads: named, in folders, and in a list. */
#ifndef PT_JOBS_INPUTS_H
#define PT_JOBS_INPUTS_H

#include <glib.h>

#include "jobs/reporter.h"

typedef struct pt_named_input {
    const char *path;
    const char *relative; /* its place in a mirrored tree */
    bool found;           /* in a folder, rather than named */
    bool is_foreign;      /* found, and in a format that no codec reads */
    bool is_placeless; /* listed by a name that leads out of the tree, so `relative` is no place */
    bool in_place;     /* its image replaces it */
} pt_named_input;

typedef struct pt_inputs {
    GArray *list; /* of pt_named_input */
    GStringChunk *strings;
    pt_reporter *reporter;
    bool several;      /* the job could name any number, however many there turned out to be */
    size_t unreadable; /* folders, which have been reported */
    size_t others;     /* files in folders that are no images */
} pt_inputs;

/* Free `inputs` after this, whatever follows. */
void pt_inputs_init(pt_inputs *inputs, pt_reporter *reporter);
void pt_inputs_free(pt_inputs *inputs);

/* Adds one file, whatever its name. */
void pt_inputs_add(pt_inputs *inputs, const char *path);

/* `names` ends with NULL. `avoid` is a folder to stay out of, or NULL. */
bool pt_inputs_gather(pt_inputs *inputs, const char *const *names, const char *const *settings,
                      const char *avoid, pt_error **error);

static inline pt_named_input *pt_inputs_at(const pt_inputs *inputs, size_t index) {
    return &g_array_index(inputs->list, pt_named_input, index);
}

void pt_inputs_keep(pt_inputs *inputs, bool (*wanted)(void *user, const pt_named_input *input),
                    void *user);

/* Keeps the inputs of one shard, which follow from their relative paths alone. `shard` may be NULL.
 */
bool pt_inputs_shard(pt_inputs *inputs, const char *shard, pt_error **error);

/* Reports how the files fared, or if any failed stores that as the error. */
bool pt_inputs_summarize(const pt_inputs *inputs, size_t failed, size_t skipped, double seconds,
                         pt_error **error);

/* Fails for an image in a format that no codec reads. */
bool pt_input_check_format(const pt_named_input *input, pt_error **error);

/* Opens an image with those of the settings that are PT_CHAIN_READING options. */
pt_reader *pt_open_image(pt_context *context, const char *path, const char *const *settings,
                         pt_error **error);

/* Opens the image of the option `key`, such as a mask. It is shown upright, as is the picture that
 * it goes with. `page` is NULL, or the one to take if it has several. */
pt_reader *pt_open_side_image(pt_context *context, const char *key, const char *path,
                              const char *page, pt_error **error);

/* name_list.c: the names in a file, for g_strfreev. */
char **pt_read_name_list(const char *path, bool zero_ended, pt_error **error);

#endif
