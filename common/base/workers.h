/* A pool of threads that share loops with their callers. */
#ifndef PT_BASE_WORKERS_H
#define PT_BASE_WORKERS_H

#include <pixtally/host.h>

#include <pthread.h>

typedef struct pt_workers pt_workers;

pt_workers *pt_workers_new(pt_error **error);
void pt_workers_free(pt_workers **workers);

/* As pt_parallel_for, on at most `threads` threads. They start when first needed; if one cannot,
 * the others do its share. */
void pt_workers_run(pt_workers *workers, unsigned threads, size_t count, pt_task task, void *user);

/* Locks a mutex that is only ever held for a moment. Going to sleep on it would take far longer
 * than the wait, and the threads of a loop tend to arrive together. */
void pt_lock_briefly(pthread_mutex_t *mutex);

#define PT_MAX_THREADS 1024

#endif
