/* A job's log: a line of JSON for each input, written as it ends so that a kill loses none. */
#ifndef PT_JOBS_LOG_H
#define PT_JOBS_LOG_H

#include <glib.h>
#include <pixtally/error.h>
#include <stdio.h>

typedef struct pt_log_entry {
    const char *file;
    const char *output; /* or NULL */
    const char *status;
    const char *error; /* or NULL */
    const GPtrArray *notes;
    double seconds;
} pt_log_entry;

/* A job that `resumes` another adds to its log. */
FILE *pt_log_open(const char *path, bool resumes, pt_error **error);

/* Thread-safe. A failure shows on closing. */
void pt_log_write(FILE *log, const pt_log_entry *entry);

bool pt_log_close(FILE *log, const char *path, pt_error **error);

#endif
