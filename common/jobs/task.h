/* One run of a job's chain. */
#ifndef PT_JOBS_TASK_H
#define PT_JOBS_TASK_H

#include "jobs/job.h"

typedef struct pt_task_order {
    size_t first, count; /* of the job's inputs */
    bool rows_only;      /* its own files exist, but the tables of all inputs need its rows */
    GPtrArray *notes;    /* takes what the filters noted, as strings for g_free */
} pt_task_order;

/* An error names the input. Thread-safe. */
bool pt_job_run_task(pt_job *job, const pt_task_order *order, pt_error **error);

#endif
