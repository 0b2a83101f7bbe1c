#include "io/tasks.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct loop {
    pt_fallible_task task;
    void *user;
    pthread_mutex_t lock;
    atomic_size_t failed;
    pt_error *error;
} loop;

static void run_task(void *user, size_t index, unsigned worker) {
    loop *work = user;
    pt_error *error = NULL;
    if (index > work->failed || work->task(work->user, index, worker, &error))
        return;
    pthread_mutex_lock(&work->lock);
    if (index < work->failed) {
        work->failed = index;
        pt_error_free(&work->error);
    }
    pt_error_move(&work->error, &error);
    pthread_mutex_unlock(&work->lock);
}

bool pt_run_tasks(pt_context *context, size_t count, pt_fallible_task task, void *user,
                  pt_error **error) {
    if (count == 1)
        return task(user, 0, 0, error);
    loop work = {task, user, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, NULL};
    pt_parallel_for(context, count, run_task, &work);
    pthread_mutex_destroy(&work.lock);
    pt_error_move(error, &work.error);
    return work.failed == SIZE_MAX;
}
