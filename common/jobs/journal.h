/* What lets a batch whose results land among its inputs be finished by repeating it. Nothing else
 * tells a result from an input, so a hidden file there records which are which until the batch has
 * succeeded.
 *
 * For a job without a journal, and for an input that is NULL or not replaced, these functions do
 * nothing. All but the first two and the last are thread-safe. */
#ifndef PT_JOBS_JOURNAL_H
#define PT_JOBS_JOURNAL_H

#include "jobs/job.h"

/* Gives the job a journal if it needs one. If an earlier try left one, reads it and takes that
 * try's results off the inputs. Writes nothing. */
bool pt_journal_find(pt_job *job, pt_error **error);

/* Before any work. */
bool pt_journal_start(pt_job *job, pt_error **error);

/* Before a file is made whose name was not known then. */
bool pt_journal_note_result(const pt_job *job, const char *path, pt_error **error);

/* Whether the job continues an earlier try. */
bool pt_journal_resumes(const pt_job *job);

/* Whether the file is this job's result already. */
bool pt_journal_has_replaced(const pt_job *job, const pt_named_input *input);

/* Where the input's original pixels are. A job whose results depend on all inputs keeps those that
 * it has replaced under hidden names. The caller frees it with g_free. */
char *pt_journal_original(const pt_job *job, const pt_named_input *input);

/* Rows of a table of all inputs cannot be computed again once their input is replaced. */
bool pt_journal_add_rows(const pt_job *job, size_t target, const pt_table_origin *origin,
                         const pt_table *part, pt_error **error);
bool pt_journal_restore_rows(const pt_job *job, size_t input, pt_error **error);

/* Around the commit of an input's image. */
bool pt_journal_before_replacing(const pt_job *job, const pt_named_input *input, pt_error **error);
bool pt_journal_after_replacing(const pt_job *job, const pt_named_input *input, pt_error **error);

/* Removes the files, unless the job is unfinished and has replaced some inputs. */
void pt_journal_close(pt_job *job, bool finished);

#endif
