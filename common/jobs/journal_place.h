/* Whether a job needs a journal, and what it is called. */
#ifndef PT_JOBS_JOURNAL_PLACE_H
#define PT_JOBS_JOURNAL_PLACE_H

#include "jobs/job.h"

/* Both return what the caller frees with g_free. */

/* The folder in which results land among the inputs; NULL if there is none. */
char *pt_journal_folder(const pt_job *job);

/* The start of the journal's name, which is the same for every job that makes the same results. */
char *pt_journal_name(const pt_job *job);

#endif
