/* The thread that starts a device and builds kernels while runs go on without it. */
#include "runtime/context.h"

#include "base/os.h"

static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t jobs_ended = PTHREAD_COND_INITIALIZER;
static unsigned jobs;

static void count_job(int change) {
    pthread_mutex_lock(&jobs_lock);
    jobs += (unsigned)change;
    pthread_cond_broadcast(&jobs_ended);
    pthread_mutex_unlock(&jobs_lock);
}

/* A driver crashes if the process takes it apart while it compiles. */
static void wait_for_jobs(void) {
    pthread_mutex_lock(&jobs_lock);
    while (jobs)
        pthread_cond_wait(&jobs_ended, &jobs_lock);
    pthread_mutex_unlock(&jobs_lock);
}

static void *run_job(void *argument) {
    pt_context *context = argument;
    context->background.job(context);
    pthread_mutex_lock(&context->lock);
    context->background.busy = false;
    pthread_mutex_unlock(&context->lock);
    count_job(-1);
    return NULL;
}

bool pt_context_start_background(pt_context *context, void (*job)(pt_context *context)) {
    static _Thread_local bool waits_at_exit;
    if (!waits_at_exit)
        pt_os_before_exit(wait_for_jobs);
    waits_at_exit = true;

    pthread_mutex_lock(&context->lock);
    bool started = !context->background.busy;
    if (started) {
        if (context->background.joinable)
            pthread_join(context->background.thread, NULL);
        context->background.job = job;
        count_job(1);
        started = pt_os_start_thread(&context->background.thread, run_job, context);
        context->background.joinable = context->background.busy = started;
        if (!started)
            count_job(-1);
    }
    pthread_mutex_unlock(&context->lock);
    return started;
}

bool pt_context_background_busy(pt_context *context) {
    pthread_mutex_lock(&context->lock);
    bool busy = context->background.busy;
    pthread_mutex_unlock(&context->lock);
    return busy;
}

void pt_context_join_background(pt_context *context) {
    if (context->background.joinable)
        pthread_join(context->background.thread, NULL);
    context->background.joinable = false;
}
