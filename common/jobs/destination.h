/* The image files that a task's frames go to: one for all, one for each input, or one for each
 * page. */
#ifndef PT_JOBS_DESTINATION_H
#define PT_JOBS_DESTINATION_H

#include "jobs/job.h"
#include "jobs/sequence.h"

typedef struct pt_destination {
    const pt_job *job;
    pt_sequence *sequence; /* NULL for a chain that generates */
    size_t first, count;   /* of the job's inputs */
    pt_output output;

    /* The file under way: */
    const pt_named_input *input;   /* NULL if all inputs share it */
    const pt_sequence_file *model; /* whose reader is kept open, or NULL */
    pt_writer *writer;             /* NULL while frames are discarded */
    bool ends_file;
    char *path;       /* if {page} has named it */
    GPtrArray *pages; /* the files that {page} has made of this input so far, or NULL */
} pt_destination;

/* It must not move after this. */
void pt_destination_init(pt_destination *self, const pt_job *job, pt_sequence *sequence,
                         size_t first, size_t count);

/* Whether each input of such a task has an image of its own. */
bool pt_destination_is_apart(const pt_job *job, size_t count);

/* After the run has succeeded: puts the last file in place. */
bool pt_destination_commit(pt_destination *self, pt_error **error);

/* After a failure, which may condemn them too: removes the pages written of the unfinished input.
 */
void pt_destination_withdraw_pages(pt_destination *self);

/* Discards what was not committed. */
void pt_destination_close(pt_destination *self);

#endif
