/* A pool of threads that share loops with their callers. */
#ifndef PT_BASE_WORKERS_H
#define PT_BASE_WORKERS_H

#include <pixtally/host.h>

typedef struct pt_workers pt_workers;

pt_workers *pt_workers_new(pt_error **error);
void pt_workers_free(pt_workers **workers);

/* As pt_parallel_for, on at most `threads` threads. They start when first needed; if one cannot,
 * the others do its share. */
void pt_workers_run(pt_workers *workers, unsigned threads, size_t count, pt_task task, void *user);

#define PT_MAX_THREADS 1024

#endif
