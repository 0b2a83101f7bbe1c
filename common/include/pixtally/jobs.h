/* Whole jobs, as the command line runs them: files, folders and lists in; images, tables and
 * verdicts out. These functions are in libpixtally-io, and are thread-safe.
 *
 * `settings` are keys and values in turn, ending with NULL; NULL stands for none. The keys are the
 * command line's options, and a flag's value is "true". */
#ifndef PIXTALLY_JOBS_H
#define PIXTALLY_JOBS_H

#include <pixtally/files.h>

PT_BEGIN_DECLS

typedef enum pt_job_group {
    PT_JOB_OUTPUT,  /* where results go */
    PT_JOB_INPUTS,  /* which files are read */
    PT_JOB_BATCH,   /* resuming, and the log */
    PT_JOB_COMPARE, /* those of pt_compare */
} pt_job_group;

/* Ends with NULL, and is empty for an unknown group. Static. */
PT_API const pt_param *const *pt_job_options(pt_job_group group);

typedef enum pt_report_level {
    PT_REPORT_FAILURE, /* of one file; the others go on */
    PT_REPORT_NOTE,
    PT_REPORT_DETAIL,
} pt_report_level;

/* Watches a job, from any thread but one at a time. The caller sets `size`; grows at the end. */
typedef struct pt_job_observer {
    size_t size;
    void *user;
    /* `done` rises from 0 to `total` files, of which `skipped` took no work. Returning false
     * cancels. */
    bool (*progress)(void *user, double done, size_t skipped, size_t total);
    /* `message` names its file, and lives for the call. */
    void (*report)(void *user, pt_report_level level, const char *message);
    /* Also report details, such as each filter's device and time. That costs some speed. */
    bool details;
    /* All is written, and a job over its own inputs is about to forget that. If the process is
     * killed from here on, repeating the job would filter them twice. */
    void (*finishing)(void *user);
} pt_job_observer;

/* Runs the chain over files and folders; `inputs` ends with NULL. The settings are those of
 * PT_JOB_OUTPUT, PT_JOB_INPUTS and PT_JOB_BATCH. Without `output`, a table goes to standard output.
 * If some of several files fail, each is reported and the error counts them. */
PT_API bool pt_run_job(pt_context *context, const pt_chain *chain, const char *const *inputs,
                       const char *const *settings, const pt_job_observer *observer,
                       pt_error **error);

/* Takes an open file, for the call. */
typedef bool (*pt_input_visitor)(void *user, const char *path, pt_reader *reader, pt_error **error);

/* Opens each file that such a job would read, in order and on this thread. The settings are those
 * of PT_JOB_INPUTS and PT_CHAIN_READING. A visitor's failure counts as that file's. There is no
 * progress if `inputs` names just one file. */
PT_API bool pt_visit_inputs(pt_context *context, const char *const *inputs,
                            const char *const *settings, pt_input_visitor visit, void *user,
                            const pt_job_observer *observer, pt_error **error);

/* What pt_compare found. */
typedef struct pt_comparison pt_comparison;

typedef enum pt_verdict {
    PT_VERDICT_EQUAL,
    PT_VERDICT_CHANGED,
    PT_VERDICT_NEW,
    PT_VERDICT_MISSING,
    PT_VERDICT_ERROR,
} pt_verdict;

/* Compares two images, or two trees of images. The settings are those of PT_JOB_COMPARE and
 * PT_CHAIN_READING. A difference is no failure, nor is an image that cannot be read, which is
 * reported. The caller frees `*result`; it is NULL unless the images were compared, whatever fails
 * after that. */
PT_API bool pt_compare(pt_context *context, const char *expected, const char *actual,
                       const char *const *settings, const pt_job_observer *observer,
                       pt_comparison **result, pt_error **error);

/* Whether the two sides agree now: all were equal, or `update` has made them so. */
PT_API bool pt_comparison_passed(const pt_comparison *comparison);

/* How many images had this verdict. */
PT_API size_t pt_comparison_count(const pt_comparison *comparison, pt_verdict verdict);

/* Each image's verdict and measures, as "text", "json", "junit" or "markdown". Freed with
 * pt_free. */
PT_API char *pt_comparison_describe(const pt_comparison *comparison, const char *form,
                                    pt_error **error);

/* Nulls the handle. */
PT_API void pt_comparison_free(pt_comparison **comparison);

PT_END_DECLS

#endif
