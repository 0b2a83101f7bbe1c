/* A chain over some files. A task is one run of the chain: over one input, or over all of them if
 * its result depends on all. While tasks are under way, only the tables and the journal change. */
#ifndef PT_JOBS_JOB_H
#define PT_JOBS_JOB_H

#include <pixtally/points.h>

#include "jobs/pattern.h"
#include "jobs/table/table.h"

/* Where the chain's image, or one of its tables, goes. */
typedef struct pt_target {
    pt_pattern pattern;
    const char *format; /* as it was given, or NULL */
    /* For a table: */
    const char *table; /* NULL for the image */
    bool is_document;  /* a filter's text stands in the table's place */
    size_t step;
    const pt_descriptor *filter;
    bool implied;    /* printed because no option sent it elsewhere */
    pt_rowset *rows; /* if all inputs share one file */
} pt_target;

/* A parameter that names a file to read. */
typedef struct pt_side_input {
    size_t step;
    const pt_param *param;
    pt_pattern pattern;
    pt_reader *reader; /* of an image that all inputs share */
} pt_side_input;

typedef struct pt_job {
    pt_context *context;
    const pt_chain *given;
    pt_chain *chain; /* a copy, with the files that all inputs share attached */
    const char *const *settings;
    GPtrArray *reading; /* the chain's PT_CHAIN_READING options, as settings */
    pt_reporter reporter;
    pt_inputs inputs;
    GArray *targets;        /* of pt_target; the image, if there is one, comes first */
    const pt_target *image; /* NULL if none is written */
    GArray *sides;          /* of pt_side_input */
    pt_point_reader *points;
    struct pt_file_list *guarded; /* its files, if pages yet to be counted may add to them */
    struct pt_journal *journal;   /* NULL unless results land among the inputs */

    bool upright;   /* orientation tags are applied, whatever the output can hold */
    bool generates; /* the inputs are not images */
    bool folds;     /* one result comes of all inputs */
    bool joins;     /* all inputs become the pages of one image */
    bool together;  /* all inputs go into one task */

    /* For pt_run_files, whose output is a plain name and whose tables go to the caller: */
    bool is_plain;
    pt_observer observer;
} pt_job;

static inline pt_target *pt_job_target(const pt_job *job, size_t index) {
    return &g_array_index(job->targets, pt_target, index);
}

static inline const pt_descriptor *pt_job_filter(const pt_job *job, size_t step) {
    return pt_filter_descriptor(pt_chain_filter(job->given, step));
}

/* job.c: whether any filter of the chain has one of these PT_FILTER_* flags. */
bool pt_job_has(const pt_job *job, uint32_t flags);

/* guard.c: refuses a job that would write a file twice or lose one, and marks the inputs that their
 * own images replace. Leaves out the inputs that are results of an earlier try. */
bool pt_job_guard_files(pt_job *job, pt_error **error);

/* guard.c: refuses a page's file that is one that the job reads. Thread-safe. */
bool pt_job_guard_page(const pt_job *job, const char *path, pt_error **error);

/* batch.c: runs the tasks side by side. One that fails is reported, and the rest go on. */
bool pt_job_run_tasks(pt_job *job, pt_error **error);

#endif
