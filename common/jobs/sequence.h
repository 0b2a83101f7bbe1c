/* Several files as one input. However many there are, only a few are open at a time. Their frames
 * get the axis 'F' before their own if all files have one shape, and are PT_MEANING_RAGGED
 * otherwise. */
#ifndef PT_JOBS_SEQUENCE_H
#define PT_JOBS_SEQUENCE_H

#include <pixtally/files.h>

typedef struct pt_sequence pt_sequence;

typedef struct pt_sequence_files {
    size_t count; /* at least one */
    void *user;
    /* Lives as long as the sequence. */
    const char *(*name)(void *user, size_t file);
    /* May be called for a file again, once the reader that it gave is closed. */
    pt_reader *(*open)(void *user, size_t file, pt_error **error);
    /* If it is not NULL, each file gives as many frames as the leader's, a lone page by repeating.
     */
    const pt_sequence *leader;
} pt_sequence_files;

pt_sequence *pt_sequence_open(const pt_sequence_files *files, pt_error **error);
void pt_sequence_close(pt_sequence *sequence);

/* Borrowed. */
const pt_input *pt_sequence_input(const pt_sequence *sequence);

typedef struct pt_sequence_file {
    size_t index;
    const char *name;
    uint64_t first, frames;
    uint32_t axis_count;
    const pt_stack_axis *axes; /* its own */
} pt_sequence_file;

/* The file that a frame is from. Borrowed. */
const pt_sequence_file *pt_sequence_find(const pt_sequence *sequence, uint64_t frame);

/* Keeps a file open until it is released. */
pt_reader *pt_sequence_acquire(pt_sequence *sequence, size_t file, pt_error **error);
void pt_sequence_release(pt_sequence *sequence, size_t file);

/* The name of the file that was opened last, or NULL. */
const char *pt_sequence_latest(const pt_sequence *sequence);

/* Refuses files whose frames could not be folded without mixing their channels or times. */
bool pt_sequence_check_foldable(const pt_sequence *sequence, pt_error **error);

#endif
