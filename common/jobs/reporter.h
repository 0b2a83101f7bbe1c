/* Telling a job's observer, from any thread. */
#ifndef PT_JOBS_REPORTER_H
#define PT_JOBS_REPORTER_H

#include <pixtally/jobs.h>

#include <pthread.h>
#include <stdatomic.h>

typedef struct pt_reporter {
    pt_job_observer observer;
    pthread_mutex_t lock;
    size_t total, ended, skipped;
    atomic_bool cancelled;
} pt_reporter;

/* `observer` may be NULL. */
void pt_reporter_init(pt_reporter *reporter, const pt_job_observer *observer);
void pt_reporter_destroy(pt_reporter *reporter);

void pt_report(pt_reporter *reporter, pt_report_level level, const char *format, ...)
    PT_PRINTF(3, 4);

/* Notes how many files in folders were no images, if any. */
void pt_report_other_files(pt_reporter *reporter, size_t count);

/* Progress over `total` files. `share` is of those under way. False once the observer has
 * cancelled. */
void pt_progress_begin(pt_reporter *reporter, size_t total);
bool pt_progress_within(pt_reporter *reporter, double share);
void pt_progress_file_ended(pt_reporter *reporter, bool skipped);

#endif
